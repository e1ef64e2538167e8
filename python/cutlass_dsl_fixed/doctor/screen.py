"""`doctor`'s report as one screen. click drops the colours when the output is not a terminal."""

import collections
import textwrap

import click

from .examination import Report

_INDENT = 15
_WIDTH = 120 - _INDENT


def screen(report: Report) -> str:
    by_state = collections.defaultdict(list)
    for name, state in report.fixes.items():
        by_state[state].append(name)
    counts = collections.Counter(report.gpus)
    gpus = ", ".join(f"{count} x {gpu}" for gpu, count in counts.items())
    steps = ", ".join(f"{step} {'ok' if outcome == 'ok' else 'failed'}" for step, outcome in report.steps.items())
    note = [report.flavour_note] if report.flavour_note else []
    rows = {
        "package": [f"cutlass-dsl-fixed {report.version}"],
        "python": [report.python],
        "wheels": [f"{name} {version}" for name, version in report.wheels.items()] or ["none"],
        "driver": [f"CUDA {report.driver}" if report.driver else "none"],
        "GPU": [gpus or "none"],
        "recorded GPUs": [f"{path}: {gpu}" for path, gpu in report.recorded_gpus.items()],
        "flavour": [f"{report.flavour}: {report.flavour_reason}" if report.flavour else "none", *note],
        "runtime": [report.runtime or "none"],
        "CUTE_DSL_LIBS": [f"{entry['path']}: {entry['verdict']}" for entry in report.libs] or ["no entries"],
        "settings": [f"{name}={value!r}" for name, value in report.settings.items() if name != "CUTE_DSL_LIBS"],
        "fixes": [
            line
            for state, names in by_state.items()
            for line in textwrap.wrap(
                f"{state}: {', '.join(names)}", _WIDTH, subsequent_indent="  ", break_on_hyphens=False
            )
        ],
        "disabled": [f"{name}: {reason}" for name, reason in report.turned_off.items()],
        "cache": [report.cache.summary() if report.cache else "off"],
        "trial": textwrap.wrap(steps, _WIDTH),
        "not tried": [f"{step}: {reason}" for step, reason in report.skipped.items()],
    }
    lines = [
        click.style(label.ljust(_INDENT), bold=True) + f"\n{' ' * _INDENT}".join(values)
        for label, values in rows.items()
        if values
    ]
    problems = [click.style("problem: ", fg="red", bold=True) + str(problem) for problem in report.problems]
    return "\n".join([*lines, "", *(problems or [click.style("No problems found.", fg="green")])])
