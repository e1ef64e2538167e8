"""With debug{launch-check}, a compile fails with 'Options were provided for inactive pipeline(s)'.

The DSL takes the option for those of a pass pipeline named 'debug'. This hands it back to the parser of compiler
options, which knows it.
"""

from cutlass_dsl_fixed.overlay import Original, wraps

Split = tuple[list[tuple[str, str]], str]


@wraps("cutlass.base_dsl.compiler:_extract_pipeline_option_groups", since="4.9.0")
def keep_debug_out_of_pipeline_options(options: str, *, original: Original) -> Split:
    groups, rest = original(options)
    rest += "".join(f" debug{{{selectors}}}" for name, selectors in groups if name == "debug")
    return [group for group in groups if group[0] != "debug"], rest
