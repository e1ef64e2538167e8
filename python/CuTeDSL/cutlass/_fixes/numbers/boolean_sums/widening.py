"""Taking the number behind a sum of Booleans, where the program widens or compares it."""

from cutlass_dsl_fixed.ir.arithmetic import Builder, comparison, predicate_of
from cutlass_dsl_fixed.ir.notes import Note
from cutlass_dsl_fixed.ir.program import Operation, Program, Value, integer_width, uses
from cutlass_dsl_fixed.upstream.fix_log import log_change


def widen_by_their_numbers(program: Program) -> None:
    numbers = dict(map(program.operands, program.notes.get(Note.BOOLEAN_SUM, ())))
    for boolean, note in {program.operand(each, 0): each for each in program.notes.get(Note.BOOLEAN_SUM, ())}.items():
        for user, _ in uses(boolean):
            if (right := _by_the_numbers(program, user, numbers)) is not None:
                log_change("boolean-sums", "uses a sum or difference of Booleans as a number", note)
                program.result(user).replace_all_uses_with(right)
    for kind in (Note.BOOLEAN_SUM, Note.TRUTH_VALUE):
        program.remove_notes(kind)


def _by_the_numbers(program: Program, user: Operation, numbers: dict[Value, Value]) -> Value | None:
    if user.name not in ("arith.extui", "arith.uitofp", "arith.cmpi"):
        return None
    build, result = Builder.before(user), program.result(user)
    operands = [
        numbers[each] if each in numbers else build.resized("extui", each, 32) for each in program.operands(user)
    ]
    if user.name == "arith.cmpi":
        predicate = comparison(predicate_of(user).replace("u", "s"))
        return build.value(user.name, result.type, *operands, predicate=predicate)
    if user.name == "arith.uitofp":
        return build.value("arith.sitofp", result.type, *operands)
    return build.resized("extsi" if integer_width(result) > 32 else "trunci", operands[0], integer_width(result))
