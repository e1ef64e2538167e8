"""Where the cache meets the DSL. The work is in cutlass_dsl_fixed.cache, which is imported at the first compile."""
