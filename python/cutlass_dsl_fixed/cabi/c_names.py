"""Which names C and C++ accept."""

KEYWORDS = frozenset(
    """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t class
    co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue decltype default
    delete do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct switch
    template this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned using virtual
    void volatile wchar_t while xor xor_eq
    """.split()  # noqa: SIM905
)
# Macros of compilers and standard headers, other than those in capitals.
_MACROS = ("complex", "errno", "imaginary", "linux", "math_errhandling", "noreturn", "unix", "L_tmpnam", "P_tmpdir")


def scrubbed(text: str) -> str:
    """Text that can continue a name. GCC and Clang accept `$` and letters beyond ASCII."""
    return "".join(each if each == "$" or f"a{each}".isidentifier() else "_" for each in text)


def c_name(text: str) -> str:
    name = scrubbed(text)
    return name if name.replace("$", "_").isidentifier() else f"_{name}"


def parameter_names(names: list[str], taken: set[str]) -> list[str]:
    """The names, with those changed that C, its headers or the code round them (`taken`) already use."""
    chosen = []
    for given in names:
        name = c_name(given)
        if name.startswith(("__", "cuda")) or (name[0] == "_" and name[1:2].isupper()):
            name = f"p_{name.lstrip('_')}"
        while name in KEYWORDS or name in _MACROS or name in taken or name in chosen or given != name in names:
            name += "_"
        chosen.append(name)
    return chosen


def shielded_from_macros(source: str, names: list[str]) -> str:
    """Any header may define a macro such as N or NAN, so hide those for the length of `source`."""
    capitals = [name for name in dict.fromkeys(names) if name.isupper()]
    before = "".join(f'\n#pragma push_macro("{name}")\n#undef {name}' for name in capitals)
    after = "".join(f'#pragma pop_macro("{name}")\n' for name in capitals)
    return before + source + after
