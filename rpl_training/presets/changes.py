"""Copies of an experiment with one thing changed. Holosoma's configurations are frozen and deeply nested."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from holosoma.config_types.experiment import ExperimentConfig


def with_training(preset: ExperimentConfig, **settings: Any) -> ExperimentConfig:
    return replace(preset, training=replace(preset.training, **settings))


def with_learner(preset: ExperimentConfig, **settings: Any) -> ExperimentConfig:
    return replace(preset, algo=replace(preset.algo, config=replace(preset.algo.config, **settings)))


def with_physics(preset: ExperimentConfig, **settings: Any) -> ExperimentConfig:
    config = preset.simulator.config
    config = replace(config, sim=replace(config.sim, **settings))
    return replace(preset, simulator=replace(preset.simulator, config=config))


def with_terrain(preset: ExperimentConfig, **settings: Any) -> ExperimentConfig:
    """Settings are fields of `BoxTerrainCfg`."""
    return replace(
        preset, terrain=replace(preset.terrain, terrain_term=replace(preset.terrain.terrain_term, **settings))
    )


def with_tile_ranges(preset: ExperimentConfig, **ranges: Any) -> ExperimentConfig:
    return with_terrain(preset, ranges=replace(preset.terrain.terrain_term.ranges, **ranges))


def with_rewards(preset: ExperimentConfig, **terms: Any) -> ExperimentConfig:
    """Adds or replaces terms; None removes one."""
    merged = {name: term for name, term in {**preset.reward.terms, **terms}.items() if term is not None}
    return replace(preset, reward=replace(preset.reward, terms=merged))


def with_params(preset: ExperimentConfig, manager: str, term: str, **params: Any) -> ExperimentConfig:
    """Changes a term of `command`, `randomization`, `curriculum` or `termination`, in the first stage that has it."""
    cfg = getattr(preset, manager)
    stage = next(s for s in ("terms", "setup_terms", "reset_terms", "step_terms") if term in getattr(cfg, s, {}))
    return replace(preset, **{manager: replace(cfg, **{stage: _changed(getattr(cfg, stage), term, params)})})


def with_observation_params(preset: ExperimentConfig, group: str, term: str, **params: Any) -> ExperimentConfig:
    groups = preset.observation.groups
    changed = replace(groups[group], terms=_changed(groups[group].terms, term, params))
    return replace(preset, observation=replace(preset.observation, groups={**groups, group: changed}))


def with_depth(preset: ExperimentConfig, **params: Any) -> ExperimentConfig:
    """Replaces a student's `cameras`, `format` or `faults`."""
    return with_observation_params(preset, "sensors", "depth", **params)


def _changed(terms: dict[str, Any], name: str, params: dict[str, Any]) -> dict[str, Any]:
    return {**terms, name: replace(terms[name], params={**terms[name].params, **params})}
