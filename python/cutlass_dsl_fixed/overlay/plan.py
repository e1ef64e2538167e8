"""Which fixes apply to one copy of the DSL. All is settled before anything is wrapped, so that none applies by half."""

import enum

from ..settings import DISABLE, ENABLED
from ..wheels.installation import Installation
from ..wheels.releases import is_in_a_known_series, is_known, known_as
from .catalogue import Fix, fixes, joining_wrappers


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
        if not is_hooked or not ENABLED.get():
            self.states = {name: State.OFF if state is State.ON else state for name, state in self.states.items()}
        elif known_as(installation.release):
            self._drop_the_disabled()
            if not is_in_a_known_series(installation.release):
                why = f"it has not been tested on the series of release {installation.release}"
                self._drop_all({fix.name: why for fix in fixes() if fix.needs_a_known_series})
            if not is_known(installation.release):
                self._drop_those_that_do_not_fit()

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
                f"another import hook loaded {', '.join(sorted(modules))}, so these fixes are disabled: "
                f"{', '.join(lost)}. Make that hook leave `cutlass` alone."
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
        names = {word: word.lower().replace("_", "-") for word in DISABLE.get()}
        for name in filter(self.states.__contains__, names.values()):
            self._drop(name, f"{DISABLE} names it")
        if unknown := [word for word, name in names.items() if name not in self.states]:
            self.warnings.append(
                f"{DISABLE} names no such fix: {', '.join(unknown)}. `cutlass-dsl-fixed doctor` lists the names."
            )

    def _drop_those_that_do_not_fit(self) -> None:
        from .fitting import Release

        release = Release(self.installation.package)
        misfits = {each.place: why for each in self.joining_wrappers if (why := release.misfit_of_a_wrapper(each))}
        for each in self.joining_wrappers:
            if why := misfits.get(each.function.comes_after):
                misfits.setdefault(each.place, why)
        self.joining_wrappers = [each for each in self.joining_wrappers if each.place not in misfits]
        reasons = {}
        for fix in self.in_effect():
            of_its_steps = (misfits.get(each.place) for each in fix.targets_on(self.installation.release))
            if why := next(filter(None, of_its_steps), None) or release.misfit_of_a_fix(fix, self.installation.release):
                reasons[fix.name] = why
        self.drop_misfits(reasons)

    def drop_misfits(self, reasons: dict[str, str]) -> None:
        """On a release that we do not know. Only the loss of an essential fix is worth a warning."""
        lost = self._drop_all(reasons)
        if essential := [fix.name for fix in fixes() if fix.name in lost and fix.is_essential]:
            release = self.installation.release
            self.warnings.append(
                f"these fixes do not fit release {release}, so they are disabled: {', '.join(essential)}. "
                f"Upgrade cutlass-dsl-fixed, or install nvidia-cutlass-dsl=={known_as(release)}."
            )
