"""Whether clusters keep their identity as Wikispeedia changes, through the installed command.

python benchmarks/clusters_nights.py DATA [--seed N] [--swap ADDED:REMOVED ...]

A subject is a topic or subtopic of labels.csv. Every scenario starts from the same first night, which lacks the
subjects to be added and 5% of the other pages.
"""

import argparse
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import clusters_common as common
import numpy as np
from archives import GzippedArchive
from harness import query, run
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics.cluster import contingency_matrix

SWAPS = [
    "Music:Design_and_Technology/Railway_transport",
    "Mathematics:Science/Chemistry",
    "Geography/Storms:Language_and_literature/Languages",
]


class Archive(GzippedArchive):
    def night(self, project: Path, urls: set[str]) -> dict[str, int]:
        project.mkdir(exist_ok=True)
        run(project, "--warc", self.write(project.parent / "night.warc.gz", urls))
        return common.cluster_ids(project)


def latest_events(project: Path) -> list[tuple]:
    sql = "SELECT event, cluster_id, name, pages FROM cluster_events WHERE run_id = (SELECT max(run_id) FROM runs)"
    return query(project, sql)


def kept(before: dict[str, int], after: dict[str, int]) -> float:
    return float(np.mean([before[url] == after[url] for url in before.keys() & after.keys()]))


def kept_by_kmeans(*projects: Path) -> float:
    """k-means has no ids, so it is given the best matching of its two results."""
    found = []
    for pages in map(common.read_pages, projects):
        labels = KMeans(60, random_state=0).fit_predict(common.latent_vectors(pages.texts))
        found.append(dict(zip(pages.urls, labels, strict=True)))
    both = sorted(found[0].keys() & found[1].keys())
    table = contingency_matrix(*([labels[url] for url in both] for labels in found))
    return table[linear_sum_assignment(table, maximize=True)].sum() / len(both)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--swap", nargs="*", default=SWAPS)
    args = parser.parse_args()
    folder, rng = args.data / "wikispeedia", random.Random(args.seed)
    archive, subtopics = Archive(folder / "pages.warc.gz"), common.read_labels(folder, "subtopic")
    swaps = [swap.split(":") for swap in args.swap]
    pages_of = {
        subject: {url for url, path in subtopics.items() if f"{path}/".startswith(f"{subject}/")}
        for swap in swaps
        for subject in swap
    }
    present = set(archive.records).difference(*(pages_of[added] for added, _ in swaps))
    reserve = set(rng.sample(sorted(present), len(present) // 21))
    present -= reserve

    with tempfile.TemporaryDirectory() as scratch:
        first = Path(scratch, "first")
        before = archive.night(first, present)
        print(f"First night: {len(present):,} pages, {len(set(before.values()) - {-1})} clusters\n")
        print("| Scenario | Others that keep their id | Events |\n|---|---|---|")

        project = shutil.copytree(first, Path(scratch, "replaced"), symlinks=True)
        after = archive.night(project, present - set(rng.sample(sorted(present), len(reserve))) | reserve)
        print(f"| 5% replaced | {kept(before, after):.1%} | {len(latest_events(project))} |")
        run(project, "--no-crawl", "--recluster")
        after = common.cluster_ids(project)
        print(f"| then a full reclustering | {kept(before, after):.1%} | {len(latest_events(project))} |")
        print(f"| k-means, matched afterwards | {kept_by_kmeans(first, project):.1%} | |", flush=True)

        for number, (added, removed) in enumerate(swaps):
            project = shutil.copytree(first, Path(scratch, str(number)), symlinks=True)
            after = archive.night(project, present - pages_of[removed] | pages_of[added])
            gained = Counter(after[url] for url in pages_of[added])
            lost = Counter(before[url] for url in pages_of[removed] & present)
            events = [
                f'{event} "{name}" ({(gained if event in ("born", "split") else lost)[key]} of {pages})'
                for event, key, name, pages in latest_events(project)
            ]
            scenario = f"{added} ({gained.total()} pages) added, {removed} ({lost.total()}) removed"
            print(f"| {scenario} | {kept(before, after):.1%} | {'; '.join(events) or 'none'} |", flush=True)
    print("\nIn brackets: how many of the cluster's pages belong to the subject that was added or removed.")


if __name__ == "__main__":
    main()
