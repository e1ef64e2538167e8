"""Which fixes apply to one copy of the DSL. All is settled before anything is wrapped, so that none applies by half."""

import enum
import re

from _cutlass_dsl_fixed_startup import is_switched_off

from ..install.installation import Installation
from ..install.releases import is_known, known_as
from ..util.settings import setting
from .catalogue import Fix, fixes, joining_wrappers

DISABLE = "CUTLASS_DSL_FIXED_DISABLE"


class State(enum.Enum):
    ON = "on"
    OFF = "off"
    NOT_NEEDED = "not needed"


class Plan:
    def __init__(self, installation: Installation, *, is_hooked: bool) -> None:
        self.installation = installation
        unneeded = State.NOT_NEEDED if known_as(installation.release) else State.OFF
        self.states = {fix.name: State.ON if fix.targets_on(installation.release) else unneeded for fix in fixes()}
        self.joining_wrappers = joining_wrappers()  # Those that fit this release.
        self.reasons: dict[str, str] = {}  # Why single fixes are off.
        self.warnings: list[str] = []
        if not is_hooked or is_switched_off():
            self.states = {name: State.OFF if state is State.ON else state for name, state in self.states.items()}
        elif known := known_as(installation.release):
            self._drop_the_disabled()
            if not is_known(installation.release):
                self._drop_those_whose_code_has_changed(known)

    def in_effect(self) -> list[Fix]:
        return [fix for fix in fixes() if self.states[fix.name] is State.ON]

    def drop_those_in(self, modules: set[str]) -> list[str]:
        """For modules that were loaded past our hook. Returns the names of the fixes that go off."""
        lost = self._drop_all(
            {
                fix.name: f"another import hook loaded {target.module}"
                for fix in self.in_effect()
                for target in fix.targets_on(self.installation.release)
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
            for fix in fixes():
                if name in fix.needs:
                    self._drop(fix.name, f"it needs '{name}'")

    def _drop_the_disabled(self) -> None:
        words = re.findall(r"""[^\s,;:"']+""", setting(DISABLE))
        names = {word: word.lower().replace("_", "-") for word in words}
        for name in filter(self.states.__contains__, names.values()):
            self._drop(name, f"{DISABLE} names it")
        if unknown := [word for word, name in names.items() if name not in self.states]:
            self.warnings.append(
                f"{DISABLE} names no such fix: {', '.join(unknown)}. `cutlass-dsl-fixed doctor` lists the names."
            )

    def _drop_those_whose_code_has_changed(self, known: str) -> None:
        from .digests import changes_since
        from .reliance import keys_of_a_fix, keys_of_a_wrapper

        release, has_changed = self.installation.release, changes_since(known, self.installation.package)
        if not has_changed:
            return

        def first_change(keys: set[str]) -> str | None:
            return min(filter(has_changed, keys), key=lambda key: (":" not in key, key), default=None)

        self.joining_wrappers = [each for each in self.joining_wrappers if not first_change(keys_of_a_wrapper(each))]
        changes = {fix.name: first_change(keys_of_a_fix(fix, release)) for fix in self.in_effect()}
        if lost := self._drop_all({name: f"{key} has changed" for name, key in changes.items() if key}):
            self.warnings.append(
                f"release {release} differs from {known} in code that these fixes rely on, so they are off: "
                f"{', '.join(lost)}. Upgrade cutlass-dsl-fixed, or install nvidia-cutlass-dsl=={known}."
            )
