"""Which class a page is likeliest to have: the scorers, and the blend that weighs and calibrates them."""

from collections.abc import Mapping, Set
from copy import deepcopy
from typing import NamedTuple

import numpy as np

from ..common.folds import out_of_fold
from ..common.metrics import class_metrics
from . import blend as blending
from .blend import Blend
from .encoder import is_foreign
from .pages import Content, Labels, Scores, TermLayout
from .scorers import LatentScorer, LinearScorer, Scorer
from .sources import SourceScales, spread
from .surroundings import Surroundings, TrainingSurroundings
from .verdicts import Validation

MIN_AGREEMENT = 0.1
_ENCODER, _MARGINS = "encoder", "margins"


class RankingValidation(NamedTuple):
    validation: Validation
    margins: np.ndarray
    """The SVM's, for the same pages."""


class Ranking:
    """Needs two classes or more."""

    def __init__(self, scorers: Mapping[str, Scorer], blended: list[str], languages: Set[str]) -> None:
        """With more than one `blended` scorer, links join them. `languages` are those of `EncoderUse`."""
        self._scorers, self._untrained, self._blended, self._languages = scorers, deepcopy(scorers), blended, languages
        self.link_sources: list[str] = []
        self.agreeing: list[str] = []
        """The link sources whose pages mostly have the same topic. Only a blend by class can use the others."""

    def train(self, content: Content, around: TrainingSurroundings, labels: Labels) -> Scores:
        """Returns the pages' own scores."""
        scores = _fit_score(self._scorers, content, around, labels.y, labels.sites)
        self._spreads = {name: spread(own) for name, own in scores.items()}
        scores = self._across_languages(scores, content)
        if len(self._blended) > 1:
            best = np.argmax(sum(scores[name] / spread(scores[name]) for name in self._blended), axis=1)
            kappas = around.links.agreement(best, labels.y.max() + 1)
            self.agreeing = [name for name, kappa in kappas.items() if kappa >= MIN_AGREEMENT]
            may_pair = blending.may_pair(labels.y[labels.folds >= 0]) and around.links.exist
            self.link_sources = list(kappas) if may_pair else self.agreeing
        return scores

    def validate(
        self, content: Content, scores: Scores, around: TrainingSurroundings, labels: Labels
    ) -> RankingValidation:
        """Cross-validates the candidates, chooses one and calibrates it."""
        rows, names = np.flatnonzero(labels.folds >= 0), [*self._blended, *self.link_sources]
        y, folds = labels.y[rows], labels.folds[rows]
        base_rates = np.bincount(labels.y[labels.y >= 0]) / np.count_nonzero(labels.y >= 0)
        if len(rows):
            arguments = self._untrained, self._blended, self.link_sources, content, around, labels
            sources = out_of_fold(_held_out_sources, labels.folds, *arguments, n_jobs=-1)
        else:
            sources = dict.fromkeys([*names, _MARGINS], np.zeros((0, len(base_rates))))
        candidates = blending.candidates([*self._blended, *self.agreeing], names, y)
        validated = {
            name: blending.validate(candidate, sources, y, folds, base_rates) for name, candidate in candidates.items()
        }
        chosen = blending.choose(validated, y)
        self._blend = Blend.fit(candidates[chosen], sources, y, base_rates)
        self.link_sources = [name for name in self.link_sources if name in self._blend.names]
        self._scales = SourceScales.fit({name: scores[name] for name in self._blended}, self.link_sources, around)[0]
        metrics = {name: class_metrics(probabilities, y) for name, probabilities in validated.items() if len(y)}
        return RankingValidation(Validation(rows, validated[chosen], metrics, chosen), sources[_MARGINS])

    def score(self, content: Content) -> Scores:
        return self._across_languages({name: scorer.score(content) for name, scorer in self._scorers.items()}, content)

    def logits(self, scores: Scores, around: Surroundings) -> np.ndarray:
        """As if all classes were equally common."""
        return self._blend.logits(self._scales.sources(scores, around))

    def term_weights(self, layout: TermLayout) -> np.ndarray:
        """(terms, classes): what a term adds to a page's own score. The SVM's weights stand in for other scorers."""
        weights = np.zeros((len(layout.shown_as), len(self._blend.bias)), np.float32)
        shares = dict(zip(self._blend.names, self._blend.weights.tolist(), strict=True))
        for name, scorer in self._scorers.items():
            share = max(shares.get(name, 0), 0.01) / self._spreads[name]
            if isinstance(scorer, LinearScorer):
                weights += share * scorer.weights
            elif type(scorer) is LatentScorer:
                weights[layout.latent_columns] += share * (layout.projection @ scorer.weights)
        return weights

    def _across_languages(self, scores: Scores, content: Content) -> Scores:
        """For a page in a language that has no labels, the encoder's scores take the place of all others."""
        if _ENCODER not in scores:
            return scores
        foreign = is_foreign(content, self._languages)[:, None]
        by_encoder = scores[_ENCODER] / self._spreads[_ENCODER]
        return {
            name: np.where(foreign, own.mean(axis=1, keepdims=True) + self._spreads[name] * by_encoder, own)
            for name, own in scores.items()
        }


def _fit_score(
    scorers: Mapping[str, Scorer], content: Content, around: TrainingSurroundings, y: np.ndarray, sites: np.ndarray
) -> Scores:
    return {name: scorer.fit_score(content, y, sites, around.neighbours) for name, scorer in scorers.items()}


def _held_out_sources(
    fold: int,
    scorers: Mapping[str, Scorer],
    blended: list[str],
    links: list[str],
    content: Content,
    around: TrainingSurroundings,
    labels: Labels,
) -> Scores:
    """Everything that comes from labels is made again without the fold's, the neighbours' scores included."""
    held_out = labels.folds == fold
    scores = _fit_score(deepcopy(scorers), content, around, np.where(held_out, -1, labels.y), labels.sites)
    sources = SourceScales.fit({name: scores[name] for name in blended}, links, around)[1]
    return {name: source[held_out] for name, source in (sources | {_MARGINS: scores["linear"]}).items()}
