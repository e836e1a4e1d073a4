"""Holding the decoder's stages to the plain implementation, for tiny and real models alike."""

import numpy as np
import pytest
import torch

from bench.systems.reflective.frame import frame_source
from plain_reflective import prune


@torch.no_grad()
def assert_matches_plain(decoder, forward, backward, source, weight_error, score_error):
    """`forward` and `backward` are `PlainModel`s. Directions are spelled out again here."""
    settings, vocabulary, rng = decoder.settings, decoder.vocabulary, np.random.default_rng(0)
    frame = frame_source(source, vocabulary, 100)
    ensembles, samples = {}, {}
    for side in decoder.sides:
        plain, step = (forward, 1) if side.name == "left" else (backward, -1)
        contexts = decoder.sample_contexts(side, frame, rng)
        ensemble = ensembles[side.name] = decoder.learn_ensemble(side, frame, contexts)
        samples[side] = decoder.sample(ensemble, frame, rng)

        text = frame.ids[::step]
        experts = plain.expert_log_probabilities([ids[::step] for ids in contexts], text)
        with torch.enable_grad():
            weights = plain.weights(experts, text, settings.weight_steps, settings.weight_rate)
        kept, kept_weights = prune(weights, settings.kept_contexts, settings.min_weight)
        assert sorted(ensemble.contexts) == sorted(contexts[index] for index in kept)
        assert ensemble.weights == pytest.approx(kept_weights.tolist(), abs=weight_error)
        assert ensemble.top_p == plain.calibrate(experts, weights, settings.entropy)

    candidates = decoder.extract(frame, samples)
    framed = [frame.around(ids) for ids in dict.fromkeys(map(tuple, candidates))]
    scores = forward.score(framed, ensembles["right"].contexts) + backward.score(
        [ids[::-1] for ids in framed], [ids[::-1] for ids in ensembles["left"].contexts]
    )
    expected = {}
    for score, ids in sorted(zip(scores.tolist(), framed, strict=True), reverse=True):
        expected.setdefault(" ".join(vocabulary.decode(ids)[2:-1].split()), score)
    ranked = decoder.rank(candidates, frame, list(ensembles.values()))
    assert len(ranked) > 2
    assert {c.text: c.score for c in ranked} == pytest.approx(expected, abs=score_error)
    assert [candidate.text for candidate in ranked] == list(expected)
