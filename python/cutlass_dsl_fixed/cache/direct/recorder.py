"""Notes, while a trace runs, each input that it meets: the user's functions as they start, and all that they name."""

import contextlib
import logging
import sys
from collections.abc import Iterator
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ...upstream import ownership, patches
from ...upstream.source_code import code_in
from .. import jit_functions
from ..failures import report
from . import (
    NotFingerprintable,
    code_objects,
    installed,
    libraries,
    memos,
    reads,
    set_order,
    steps,
    trace_output,
    values,
)
from .code_monitor import CodeMonitor
from .fingerprint import Fingerprint
from .listeners import Listeners, runs_the_users_code
from .steps import Step

# What the DSL's run-time tensors can tell beyond their types, and whether that is their address.
_OF_AN_EXAMPLE = dict.fromkeys(("shape", "stride", "leading_dim", "size_in_bytes"), False)
_OF_AN_EXAMPLE |= dict.fromkeys(("data_ptr", "iterator"), True)


class Recorder:
    def __init__(self, fingerprint: Fingerprint, *, with_places: bool) -> None:
        """fingerprint: of the call, from before the trace. with_places: whether files and lines get into the result."""
        self.fingerprint = fingerprint
        self.steps: list[Step] = []
        self.digests: list[str] = []
        self.taken: set[Step] = set()
        self.events: list[trace_output.Event] = []
        self.refusal: str | None = None  # Why this trace can have no record.
        self.ordered_set: str | None = None  # One whose order it may have seen. Its record is then not stored.
        self._with_places = with_places
        self._monitor = CodeMonitor(self._on_first_start, _never_counts)
        self._hooks = contextlib.ExitStack()
        self._listeners = Listeners(self, self._monitor, self._hooks)
        self._functions_met = 0
        self._outlines: list[tuple[Any, ...]] = []  # Of the fingerprint's objects, each at first sight.
        self._waiting: dict[int, list[FunctionType]] = {}  # By the id of their code, functions that have not started.
        self._started: set[int] = set()  # Ids of code. Any function that has such code counts as having run.
        self._accounted: dict[int, CodeType] = {}  # By id, code that the key holds.
        self._words: set[str] = set()  # All that the user's code could ask of an object.
        self._run_by_the_dsl: dict[str, list[CodeType]] = {}  # By module.
        self._asked_of_examples: set[bool] = set()
        self._memos: list[tuple[Any, Any, tuple[Any, ...]]] = []  # Each with its counts and contents at first sight.

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        with self._hooks:
            self._listeners.watch_the_environment()
            self._hooks.enter_context(reads.of_loading(self._monitor.paused))
            self._hooks.enter_context(trace_output.recorded_in(self.events, self._monitor))
            self._hooks.enter_context(jit_functions.preprocessing_within(self._around_the_preprocessor))
            with self.refusing():
                self._watch_new_objects()
            with self._monitor.listening():
                yield

    @contextlib.contextmanager
    def _around_the_preprocessor(self) -> Iterator[None]:
        with self._monitor.paused(keeps_output=True), reads.unwatched(self._listeners.modules):
            yield

    def record_only_output(self) -> None:
        """Once the user's code has run. Listening would slow down our passes over the traced program."""
        self._monitor.stop_but_for_output()

    def take(self, *step: Any) -> None:
        if step not in self.taken:
            self.taken.add(step)
            self._take(step)

    def _take(self, step: Step) -> None:
        self.digests.append(steps.take(self.fingerprint, step))
        self.steps.append(step)
        self._watch_new_objects()

    def finish(self, gpu_facts: dict[str, Any], arch: str) -> None:
        """Adds the steps that only the whole trace shows the need of. Raises if it can have no record."""
        if self.refusal:
            raise NotFingerprintable(self.refusal)
        with self.refusing():
            for name, value in gpu_facts.items():
                self.take(steps.GPU, name, arch)
                if self.fingerprint.readings[-1][2] != value:
                    raise NotFingerprintable("it asks the GPU what cannot be asked again")
            if self._monitor.was_displaced:
                raise NotFingerprintable("a debugger came in")
            self.fingerprint.within = ""
            if not all(map(values.is_unchanged, map(values.outline_of, self.fingerprint.objects), self._outlines)):
                raise NotFingerprintable("it changes the class of an object, or how a class or function is declared")
            self._note_the_names_in_the_data()
            if trace_output.would_raise(self.events):
                raise NotFingerprintable("a filter turns one of its warnings into an error")
            if self._words & libraries.ASK_THE_GPU and "gpu-facts" not in installed.fixes():
                raise NotFingerprintable("it can ask the GPU, and the fix gpu-facts is disabled")
            self._refuse_addresses()
            codes = [code for each in self.fingerprint.ran for code in code_in(jit_functions.original_code(each))]
            self.ordered_set = set_order.culprit(self.fingerprint, codes, self._words)
            for function, counts, contents in self._memos:
                self._note_the_use_of_a_memo(function, counts, contents)
            reads_code = "__code__" in self._words
            if self.fingerprint.reads_declarations or self._words & libraries.READ_A_DECLARATION:
                self.take(steps.DECLARATIONS, reads_code)
            if self.fingerprint.examples and (self._asked_of_examples or "_pointer" in self._words):
                self.take(steps.EXAMPLES, True in self._asked_of_examples or "_pointer" in self._words)
            for package in sorted(self._words & installed.optional_packages()):
                self.take(steps.PATCHES, package)
            if "envar" in self._words:
                self.take(steps.ARCH)
            if self._with_places or reads_code or trace_output.quotes_a_place(self.events, self.fingerprint.ran):
                self.take(steps.PLACES)
        if self.refusal:
            raise NotFingerprintable(self.refusal)

    @contextlib.contextmanager
    def refusing(self) -> Iterator[None]:
        """On any error, since a fingerprint meets any object at all. The trace itself must go on."""
        try:
            with self._monitor.paused():
                yield
        except Exception as error:
            self.refusal = self.refusal or reason_for(error, self.fingerprint)

    def _watch_new_objects(self) -> None:
        fingerprint = self.fingerprint
        while fingerprint.optional_packages:
            self.take(steps.PATCHES, fingerprint.optional_packages.pop())
        for number, name in fingerprint.tables_of_decorators:
            if name in self._words:
                self.take(steps.TABLE, number, name)
        while (number := len(self._outlines)) < len(fingerprint.objects):
            self._outlines.append(values.outline_of(value := fingerprint.objects[number]))
            if issubclass(type(value), ModuleType):
                self._listeners.watch_the_module(value, number)
            elif type(value) is values.MEMOISED and _is_the_users_memo(value):
                self._memos.append((value, value.cache_info(), memos.contents_of(value)))
            elif issubclass(type(value), type) and "__dataclass_fields__" in vars(value):
                self._note_the_aliases_in_the_fields_of(value)
        while self._functions_met < len(fingerprint.functions):
            function = fingerprint.functions[self._functions_met]
            self._functions_met += 1
            code = jit_functions.original_code(function)
            if id(code) in self._started:
                self._note_a_run(function)
            else:
                self._waiting.setdefault(id(code), []).append(function)

    def _note_the_aliases_in_the_fields_of(self, kind: type) -> None:
        """The DSL evaluates a postponed annotation to learn if it is `Constexpr`, but only once in a process."""
        scope = getattr(sys.modules.get(kind.__module__), "__dict__", {})
        names = _names_in_the_annotations_of(kind)
        for name in filter(scope.__contains__, names):
            if not isinstance(value := scope[name], type) or value.__name__ != name:
                self.take(steps.GLOBAL, self.fingerprint.scope_numbers[id(scope)], name)
            if isinstance(value, ModuleType) and ownership.of_namespace(vars(value)) is ownership.USER:
                for member in filter(vars(value).__contains__, names):
                    self.take(steps.ATTRIBUTE, self.fingerprint.numbers[id(value)], member)

    def _on_first_start(self, frame: FrameType) -> None:
        code = frame.f_code
        if self.refusal:
            return
        origin = ownership.of_code(code, frame.f_globals)
        if origin is ownership.USER:
            with self.refusing():
                self._account_for(frame)
        elif origin is ownership.DSL:
            self._note_the_dsls(code, str(frame.f_globals.get("__name__")))
        elif reason := _refusal_for_a_librarys(code):
            self.refusal = reason

    def _note_the_dsls(self, code: CodeType, module: str) -> None:
        if module not in self._run_by_the_dsl and (package := installed.optional_package_of(module)):
            with self.refusing():
                self.take(steps.PATCHES, package)
        self._run_by_the_dsl.setdefault(module, []).append(code)
        # The rest of the DSL calls each function whose signature it reads.
        if "signature" in code.co_names and installed.optional_package_of(module):
            self.fingerprint.reads_declarations = True
        if code.co_name == "_prepare_compilation":
            self.refusal = "it compiles another function"
        elif module == "cutlass.cute.runtime" and code.co_name == "from_dlpack" and self._started:
            self.refusal = "it can ask for an address, with from_dlpack"
        elif module == "cutlass.cute.runtime" and self.fingerprint.examples and code.co_name in _OF_AN_EXAMPLE:
            self._asked_of_examples.add(_OF_AN_EXAMPLE[code.co_name])

    def used_of_the_dsl(self) -> dict[str, list[str]]:
        """By module or class, the members that ran, or that the code which ran could name."""
        found = {}
        for namespace in patches.namespaces():
            codes = self._run_by_the_dsl.get(namespace.module, ())
            names = self._words | {code.co_name for code in codes}
            if not namespace.is_a_class:
                names.update(*(code.co_names for code in codes))
            present = [name for name in names & namespace.live.keys() if not patches.is_its_own_state(name)]
            if present or (codes and namespace.is_a_class):  # A class may gain a method that it had inherited.
                found[namespace.place] = sorted(present)
        return found

    def _account_for(self, frame: FrameType) -> None:
        running, scope = frame.f_code, frame.f_globals
        code = jit_functions.code_before_preprocessing(running)
        self._started.add(id(code))
        self.fingerprint.within = ""
        if id(code) not in self._waiting and id(code) not in self._accounted:
            self._look_further_for(code, frame)
        for function in self._waiting.pop(id(code), ()):
            self._note_a_run(function)
        if id(code) not in self._accounted:
            name = getattr(code, "co_qualname", code.co_name)
            raise NotFingerprintable(f"{name} ran ({code.co_filename}), and nothing in the key leads to it")
        if running is not code:
            self._account(running)
        self._note_the_names_in(running, scope)

    def _look_further_for(self, code: CodeType, frame: FrameType) -> None:
        if code.co_name == "<module>" and frame.f_back and not runs_the_users_code(frame.f_back):
            # The DSL or a library evaluates text that the key holds: an annotation, or a dataclass's fields.
            self._account(code)
            homes = frame.f_globals.get("__name__"), dict(frame.f_locals).get("__name__")
            for scope in [each for each in self.fingerprint.scopes if each.get("__name__", 0) in homes]:
                for each in code_in(code):
                    self._note_the_names_in(each, scope)
        elif code.co_name == "__annotate__":  # Since Python 3.14. The DSL reads a signature before it calls.
            for function in [*self.fingerprint.functions]:
                if getattr(getattr(function, "__annotate__", None), "__code__", None) is code:
                    self._account(code)
                    self._note_a_run(function)
        else:
            for memo in [*self._memos]:  # It may be among the results of an lru_cache.
                if memo[0].cache_info().hits != memo[1].hits and memos.plain_entries(memo[2]) is None:
                    self._memos.remove(memo)
                    self._note_the_use_of_a_memo(*memo)

    def _account(self, code: CodeType) -> None:
        self._accounted.update((id(each), each) for each in code_in(code))

    def _note_a_run(self, function: FunctionType) -> None:
        code, scope = jit_functions.original_code(function), function.__globals__
        self._account(code)
        source_lines = jit_functions.length_of(function) if jit_functions.was_preprocessed(function) else 0
        self.take(steps.RUN, self.fingerprint.numbers[id(function)], source_lines)
        # Its code may have started already, with other globals. And the preprocessor looks at all that it names.
        for each in code_in(code):
            self._note_the_names_in(each, scope)
            if code_objects.has_an_import(each):
                self._listeners.watch_imports()
        for name in _names_in_the_annotations_of(function) if jit_functions.dsl_of(function) else ():
            if name in scope and isinstance(scope[name], ModuleType):
                self.take(steps.GLOBAL, self.fingerprint.scope_numbers[id(scope)], name)

    def _note_the_names_in(self, code: CodeType, scope: dict[str, Any]) -> None:
        words = code_objects.words_of(code)
        self._words |= words
        self._watch_new_objects()
        # A call that does not fit a function's parameters never starts it.
        self.fingerprint.reads_declarations |= code_objects.may_catch_an_error(code)
        if beyond := words & libraries.BEYOND_REACH:
            self.fingerprint.within = code.co_name
            raise NotFingerprintable(f"it uses {min(beyond)}")
        if (number := self.fingerprint.scope_numbers.get(id(scope))) is not None:
            for name in code_objects.globals_named_by(code):
                if (name, code.co_name) != ("hash", "__hash__"):
                    self.take(steps.GLOBAL, number, name)

    def _note_the_names_in_the_data(self) -> None:
        """Any text that the trace could reach may have gone to `getattr` or `format`."""
        self._words.update(code_objects.special_names_in(self.fingerprint.texts))
        if beyond := self._words & libraries.BEYOND_REACH:
            raise NotFingerprintable(f"it can reach the name {min(beyond)}")

    def _refuse_addresses(self) -> None:
        asking = self._words & libraries.GIVE_AN_ADDRESS
        # Under any name. The DSL may have called it first, for an argument, and only a first start is noticed.
        if any("cutlass.cute.runtime from_dlpack" in text for text in self.fingerprint.texts):
            asking.add("from_dlpack")
        if asking:
            raise NotFingerprintable(f"it can ask for an address, with {min(asking)}")

    def _note_the_use_of_a_memo(self, function: Any, counts: Any, contents: tuple[Any, ...]) -> None:
        number, now = self.fingerprint.numbers[id(function)], function.cache_info()
        if (now.hits, now.misses) == (counts.hits, counts.misses):
            return
        before, after = memos.plain_entries(contents), memos.plain_entries(memos.contents_of(function))
        if before is not None and after is not None and now.currsize - counts.currsize == now.misses - counts.misses:
            computed = {key: result for key, result in after.items() if key not in before}
            self._take((steps.MEMO_ENTRIES, number, before if now.hits != counts.hits else {}, computed))
        elif now.misses == counts.misses:
            self.take(steps.MEMO, number)
        else:
            raise NotFingerprintable(f"it stores objects in {steps.label(self.fingerprint, (steps.MEMO, number))}")


def _is_the_users_memo(function: Any) -> bool:
    """One that the user has put round a library's function has that library's module too."""
    module = str(getattr(function, "__module__", ""))
    is_a_copy = ownership.named(module, getattr(function, "__qualname__", "")) is not function
    return ownership.is_the_users(function) or (is_a_copy and not ownership.is_the_dsls_module(module))


def _names_in_the_annotations_of(owner: Any) -> list[str]:
    """In those that are still text."""
    texts = (each for each in values.annotations_of(owner).values() if type(each) is str)
    return steps.IDENTIFIER.findall(" ".join(texts))


def _refusal_for_a_librarys(code: CodeType) -> str | None:
    """Why a trace that runs this code can have no record."""
    if code is logging.Logger.handle.__code__:
        return "it logs"
    if code.co_name == "get_overloads":  # As `cute.extern` does. Only typing's own table leads to them.
        return "it looks for a function's overloads"
    if code.co_name == "__init__" and "_ctypes" in code.co_names and "numpy" in code.co_filename:
        return "it can ask for an address, with ctypes"
    return None


def _never_counts(code: CodeType) -> bool:
    """Whether its start adds nothing to a record. To go on listening for it would slow each of its calls."""
    origin = ownership.of_file(file := code.co_filename)
    if origin is ownership.LIBRARY:
        return _refusal_for_a_librarys(code) is None
    return origin is ownership.DSL and (ownership.is_ours(file) or file.endswith("ast_preprocessor.py"))


def reason_for(error: Exception, fingerprint: Fingerprint | None) -> str:
    """Why an error makes a function be traced. One that is no refusal of ours is also reported."""
    reason = str(error)
    if not isinstance(error, NotFingerprintable):
        report(error)
        reason = f"it could not be described: {error!r}"
    if fingerprint and fingerprint.within:
        reason += f" (in {steps.label(fingerprint, fingerprint.within)})"
    return reason
