"""Trains the shipped model of main text on data/modern, and on nothing else. It needs LightGBM.

python benchmarks/main_text_ship.py DATA
"""

import re
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from random import Random

import lightgbm
import numpy as np
from main_text_data import Page, fold_of, read_pages, words
from selectolax.lexbor import LexborHTMLParser

from crawl_classify.features.documents.block_features import PageHints, measure
from crawl_classify.features.documents.markup import read_markup
from crawl_classify.features.documents.parse import parse
from crawl_classify.models.extraction.block_model import SHIPPED, BlockModel, with_context
from crawl_classify.models.extraction.context import PageBlocks
from crawl_classify.models.extraction.forest import ByteForest, quantised

LEAVES = 24
SETTINGS = {
    **{"objective": "cross_entropy", "num_leaves": LEAVES, "learning_rate": 0.08, "feature_fraction": 0.2},
    **{"min_data_in_leaf": 100, "lambda_l2": 30, "max_bin": 63},
    **{"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1},
}
FIRST_TREES, SECOND_TREES = 120, 130
ROWS_A_PAGE = 80
INNER_FOLDS = 3
COPY_WEIGHT = 0.4
SHORT_WORDS = 1
_RUN_WORDS = 4


@dataclass
class Example:
    url: str
    lines: list[str]
    blocks: PageBlocks
    columns: np.ndarray
    labels: np.ndarray
    weights: np.ndarray
    """A block's share of the page's F1."""
    is_copy: bool


def labels_of(lines: list[list[str]], truth: str) -> np.ndarray:
    """The share of each block's words that are in the true text: in a shared run of words, or as a whole line."""
    page, wanted = [word for line in lines for word in line], words(truth)
    runs = Counter(zip(*(wanted[shift:] for shift in range(_RUN_WORDS)), strict=False))
    found = np.zeros(len(page))
    for start, run in enumerate(zip(*(page[shift:] for shift in range(_RUN_WORDS)), strict=False)):
        if run in runs:
            found[start : start + _RUN_WORDS] = 1
    sizes = np.array(list(map(len, lines)))
    labels = np.diff(np.append(0, np.cumsum(found))[np.append(0, np.cumsum(sizes))]) / np.maximum(sizes, 1)
    whole_lines = {tuple(words(line)) for line in truth.split("\n")}
    labels[[bool(line) and tuple(line) in whole_lines for line in lines]] = 1
    # Where the page repeats a text more often than the truth does, the first copy among true blocks gets the label.
    nearby = np.convolve(labels * np.minimum(sizes, 30), np.hanning(15))[7:-7] - labels * np.minimum(sizes, 30)
    left = Counter(wanted)
    for number in sorted(np.flatnonzero(labels), key=lambda number: (labels[number] < 0.8, -min(nearby[number], 20))):
        own = Counter(lines[number])
        labels[number] = min(labels[number], (own & left).total() / sizes[number])
        if labels[number] > 0.5:
            left.subtract(own & left)
    return labels


def example_of(page: Page, tree: LexborHTMLParser, original: Example | None = None) -> Example | None:
    """A changed copy of a page takes the labels of the original's blocks."""
    markup, record = read_markup(tree), parse(tree.html or "", is_web_page=False)
    if not markup.text:
        return None
    lines = markup.text.split("\n")
    line_words = list(map(words, lines))
    sizes, true_size = np.array(list(map(len, line_words))), len(words(page.truth["text"]))
    if original:
        known = {}
        for line, label in zip(original.lines, original.labels, strict=True):
            known[line] = label if abs(known.get(line, label) - label) < 0.5 else np.nan
        labels = np.array([known.get(line, np.nan) for line in lines])
        is_known, labels = ~np.isnan(labels), np.nan_to_num(labels)
        weights = COPY_WEIGHT * is_known * (sizes + SHORT_WORDS) / (sizes @ labels + 50) * (sizes @ labels > 10)
    else:
        labels = labels_of(line_words, page.truth["text"])
        weights = (sizes + SHORT_WORDS) / (true_size + 50)
        weights *= 1 if sizes @ labels >= 0.3 * true_size else 0.05  # Else the true text is not in the page's HTML.
    blocks = measure(markup.page, PageHints(record.title, record.description, record.schema_types, record.links.hrefs))
    return Example(
        page.url, lines, blocks, quantised(blocks.features), labels, np.minimum(weights, 0.25), bool(original)
    )


def shortened(html: str, random: Random) -> LexborHTMLParser:
    """Many elements keep only a few of their children. The data has few short pages, and the web has many."""
    tree, most = LexborHTMLParser(html), random.choice([2, 3, 5])
    elements = [tree.body] if tree.body else []
    for element in elements:
        alike = {}
        for child in list(element.iter()):
            alike.setdefault((child.tag, child.attributes.get("class", "")), []).append(child)
        for children in alike.values():
            kept = random.randint(1, most) if element.tag not in ("p", "tr", "pre", "code") else len(children)
            for child in children[kept:]:
                child.decompose()
            elements += children[:kept]
    return tree


def plainer(tree: LexborHTMLParser, random: Random) -> LexborHTMLParser:
    """Without names, or also without landmarks, like an older page or one whose names are not English."""
    html = re.sub(r' (?:class|id|role|itemprop|itemtype)="[^"]*"', "", tree.html or "")
    html = re.sub(r"(?s)<meta [^>]*>|<script type=.application/ld.*?</script>", "", html)
    if random.random() < 0.5:
        html = re.sub(r"(</?)(?:article|main|section|header|footer|nav|aside)\b", r"\1div", html)
    return LexborHTMLParser(html)


def fit_forest(examples: list[Example], columns: list[np.ndarray], trees: int) -> ByteForest:
    """Learns from a sample of the blocks, in which the weightier ones are likelier."""
    weights = np.concatenate([example.weights for example in examples])
    chances = np.minimum(1, weights * ROWS_A_PAGE)
    drawn = np.random.default_rng(0).random(len(weights)) < chances
    X = np.hstack([part[:, : len(example.labels)] for example, part in zip(examples, columns, strict=True)]).T[drawn]
    y = np.concatenate([example.labels for example in examples])[drawn]
    rows = lightgbm.Dataset(X.astype(np.float32), y, weight=ROWS_A_PAGE * weights[drawn] / chances[drawn])
    dumped = lightgbm.train(SETTINGS, rows, trees).dump_model()["tree_info"]
    forest = ByteForest(np.zeros((len(dumped), LEAVES - 1, 3), np.uint8), np.zeros((len(dumped), LEAVES), np.float32))
    forest.splits[:, :, 2] = 255  # No row passes a split that a tree does not use.
    for tree, splits, values in zip(dumped, *forest, strict=True):
        nodes = [(tree["tree_structure"], 0)]
        for node, leaf in nodes:
            if "split_index" in node:
                splits[node["split_index"]] = leaf, node["split_feature"], int(node["threshold"])
                nodes += [(node["left_child"], leaf), (node["right_child"], node["split_index"] + 1)]
            else:
                values[leaf] = node["leaf_value"]
    return forest


def fit(examples: list[Example]) -> BlockModel:
    """The second forest learns from what first forests say of sites that they have not seen."""

    def fit_first(chosen: list[Example]) -> ByteForest:
        return fit_forest(chosen, [example.columns for example in chosen], FIRST_TREES)

    folds = [fold_of(example.url, INNER_FOLDS) for example in examples]
    without = [
        fit_first([example for example, own in zip(examples, folds, strict=True) if own != fold])
        for fold in range(INNER_FOLDS)
    ]
    columns = [
        with_context(one.blocks, one.columns, without[fold].probabilities(one.columns, len(one.labels)))
        for one, fold in zip(examples, folds, strict=True)
    ]
    return BlockModel(fit_first(examples), fit_forest(examples, columns, SECOND_TREES))


def examples_of(pages: list[Page]) -> list[Example]:
    examples = []
    for page in pages:
        html, random = page.html, Random(page.url)
        if original := example_of(page, LexborHTMLParser(html)):
            other = shortened(html, random) if random.random() < 0.5 else LexborHTMLParser(html)
            copies = (example_of(page, tree, original) for tree in (shortened(html, random), plainer(other, random)))
            examples += [original, *filter(None, copies)]
    return examples


if __name__ == "__main__":
    fit(examples_of(read_pages(Path(sys.argv[1]) / "modern"))).save(SHIPPED)
