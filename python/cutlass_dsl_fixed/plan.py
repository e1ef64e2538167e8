"""Which fixes apply to one copy of the DSL. All is settled before anything is wrapped, so that none applies by half."""

import re

from _cutlass_dsl_fixed_startup import is_switched_off

from ._fixes.runtime.installation import Installation
from ._fixes.support.messages import setting
from .releases import is_known, known_as
from .table import FIXES, Fix, State, Target, is_patched_in, state_of

__all__ = ["DISABLE", "Plan", "is_switched_off"]

DISABLE = "CUTLASS_DSL_FIXED_DISABLE"


class Plan:
    def __init__(self, installation: Installation, *, is_hooked: bool) -> None:
        self.installation = installation
        self.states = {fix.name: state_of(fix, installation) for fix in FIXES}
        self.reasons: dict[str, str] = {}  # Why single fixes are off.
        self.warnings: list[str] = []
        if not is_hooked or is_switched_off():
            self.states = {name: State.OFF if state is State.ON else state for name, state in self.states.items()}
        elif known := known_as(installation.release):
            self._drop_the_disabled()
            if not is_known(installation.release):
                self._drop_those_whose_code_has_changed(known)

    def in_effect(self) -> list[Fix]:
        return [fix for fix in FIXES if self.states[fix.name] in (State.ON, State.PATCHED)]

    def to_wrap(self) -> list[tuple[Fix, Target]]:
        """Innermost decorator first."""
        return [
            (fix, target)
            for fix in FIXES
            if self.states[fix.name] is State.ON
            for target in fix.targets_on(self.installation.release)
            if not is_patched_in(fix, target, self.installation)
        ]

    def drop_those_in(self, modules: set[str]) -> list[str]:
        """For modules that were loaded past our hook. Returns the names of the fixes that go off."""
        lost = self._drop_all(
            {
                fix.name: f"another import hook loaded {target.module}"
                for fix, target in self.to_wrap()
                if target.module in modules
            }
        )
        if lost:
            self.warnings.append(
                f"another import hook loaded {', '.join(sorted(modules))}, so these fixes are off: {', '.join(lost)}. "
                "Make that hook leave `cutlass` alone."
            )
        return lost

    def _drop_all(self, reasons: dict[str, str]) -> list[str]:
        before = set(self.reasons)
        for name, reason in reasons.items():
            self._drop(name, reason)
        return [name for name in self.reasons if name not in before]

    def _drop(self, name: str, reason: str) -> None:
        if self.states[name] is State.ON:
            self.states[name], self.reasons[name] = State.OFF, reason
            for fix in FIXES:
                if name in fix.needs:
                    self._drop(fix.name, f"it needs '{name}'")

    def _drop_the_disabled(self) -> None:
        words = re.findall(r"""[^\s,;:"']+""", setting(DISABLE))
        names = {word: word.lower().replace("_", "-") for word in words}
        for name in filter(self.states.__contains__, names.values()):
            self._drop(name, f"{DISABLE} names it")
            if self.states[name] is State.PATCHED:
                self.warnings.append(f"{DISABLE} cannot turn off '{name}', which is patched in. Reinstall the DSL.")
        if unknown := [word for word, name in names.items() if name not in self.states]:
            self.warnings.append(
                f"{DISABLE} names no such fix: {', '.join(unknown)}. `cutlass-dsl-fixed doctor` lists the names."
            )

    def _drop_those_whose_code_has_changed(self, known: str) -> None:
        from .digests import changed_since, relied_on

        release, changed = self.installation.release, changed_since(known, self.installation.package)
        causes = {fix.name: relied_on(changed, (each.module for each in fix.targets_on(release))) for fix in FIXES}
        if lost := self._drop_all({name: f"{cause[0]} has changed" for name, cause in causes.items() if cause}):
            self.warnings.append(
                f"release {release} differs from {known} in {', '.join(sorted(changed))}, so these fixes are off: "
                f"{', '.join(lost)}. Upgrade cutlass-dsl-fixed, or install nvidia-cutlass-dsl=={known}."
            )
