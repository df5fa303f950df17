"""What `--help` prints: the commands, one command's options, or one section of the settings."""

from __future__ import annotations

from contextlib import suppress
from typing import Sequence

from rpl_sim2sim.errors import InputError
from rpl_training.cli import flags
from rpl_training.cli.options import COMMANDS, Options
from rpl_training.config import RunConfig, tree

SUMMARIES = {
    "expert": "PPO, and the budget of an expert that starts from random weights",
    "forks": "The budget of each teacher that is forked from the base",
    "specialties": "The terrain of each teacher",
    "student": "DAgger, the student's network and its budget",
    "rig": "The cameras, their depth format and their faults",
    "terrain": "The mix of terrain, and its sizes by level",
    "commands": "Speeds, stances, arm motions and hand forces",
    "rewards": "Each term's weight and parameters",
    "observations": "Each term's scale, noise and clip",
    "randomization": "Masses, payload, gains, friction, action delay, start pose and pushes",
    "curriculum": "Terrain levels, hand forces and the penalty ramp",
    "terminations": "Falls and time-outs",
    "robot": "Gains, default pose and the meaning of an action",
    "physics": "Rates, the length of an episode, and the solver's buffers",
}
EXAMPLES = ("rewards.progress.weight 5", "expert.learning_rate 3e-4", "student.steps 1e8", "rig.format.far_m 3")


def print_commands(program: str) -> None:
    """List the commands."""
    print(f"usage: {program} COMMAND [OPTIONS]\n\nTrain RPL's experts and its depth student.\n")
    for name, command in COMMANDS.items():
        print(f"  {name:9}{command.__doc__}")
    print(f"\n{program} COMMAND --help lists a command's options.")


def print_sections(program: str, command: type[Options]) -> None:
    """List the sections whose settings a command takes as flags."""
    if sections := _sections_of(command):
        print(f"\nSettings are flags too. {program} --help SECTION lists a section's, and --help all every one.\n")
        for section in sections:
            print(f"  {section:15}{SUMMARIES[section]}")
        if examples := [flags.flag_of(text) for text in EXAMPLES if uses(command, text.split()[0])]:
            print(f"\nFor example: {' '.join(examples)}")


def print_settings(program: str, command: type[Options], config: RunConfig, wanted: Sequence[str]) -> None:
    """List the flags of some sections, with their present values as the defaults."""
    sections = _sections_of(command)
    for section in sections if list(wanted) == ["all"] else wanted:
        if section not in sections:
            raise InputError(f"there is no section {section}; the sections are {', '.join(sections) or 'none'}")
        with suppress(SystemExit):
            flags.parse_section(config, section, ["--help"], program)


def uses(command: type[Options], path: str) -> bool:
    """Whether a setting has any effect on a command."""
    return tree.is_within(path, command.settings) and not tree.is_within(path, command.unused)


def _sections_of(command: type[Options]) -> list[str]:
    used = {path.partition(".")[0] for path in command.settings} - set(command.unused)
    return [section for section in SUMMARIES if section in used]
