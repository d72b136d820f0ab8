"""A shorthand for kernels, which is expanded to plain assembly before a case is written.

| shorthand          | stands for                                                         |
|--------------------|--------------------------------------------------------------------|
| `%name`            | a register of its own, or the argument of that name                |
| `%name/4`          | the same, with four registers kept for it                          |
| `%name+1`          | the next register                                                  |
| `=5`               | a register that is given this constant at the start                |
| `out[%t + 8]`      | the address of an element of `out`, in units of the access's size  |
| `[%t + 8]`         | the same in local memory                                           |
| `a | b`            | two lines                                                          |

The names in POSITIONS, and `%i` for the thread's x in the whole grid, are set at the start too.
"""

import re

POSITIONS = {
    "t": "sr_thread_id_x",
    "g": "sr_workgroup_id_x",
    "size": "sr_workgroup_size_x",
    "lane": "sr_lane_id",
    "wave": "sr_wave_id",
    "width": "sr_wave_width",
    "waves": "sr_num_waves",
}
REGISTER = re.compile(r"%(\w+)(?:/(\d+)|\+(\d+))?")
CONSTANT = re.compile(r"=(-?[\w.]+)")
ELEMENT = re.compile(r"(\w*)\[([^] ]+)(?: \+ (\d+))?\]")


def with_address(line: str) -> list[str]:
    element = ELEMENT.search(line)
    if not element:
        return [line]
    buffer, index, offset = element.groups()
    bits = re.search(r"_u(\d+) ", line)
    size = int(bits[1]) // 8 if bits else 4
    lines = [f"imad %at, {index}, ={size}, %{buffer}" if buffer else f"imul %at, {index}, ={size}"]
    if offset and int(offset):
        lines += [f"mov_imm %past, {int(offset) * size}", "iadd %at, %at, %past"]
    return [*lines, line.replace(element[0], "%at")]


def prologue(body: str) -> list[str]:
    names = {match[1] for match in REGISTER.finditer(body)}
    if "i" in names:
        names |= {"t", "g", "size"}
    lines = [f"mov_sr %{name}, {special}" for name, special in POSITIONS.items() if name in names]
    if "i" in names:
        lines.append("imad %i, %g, %size, %t")
    return lines + [f"mov_imm ={text}, {text}" for text in dict.fromkeys(CONSTANT.findall(body))]


def expand(shorthand: str, arguments: dict[str, int]) -> list[str]:
    """The lines of a module with one kernel. `arguments` says how many registers each takes."""
    lines = [line.strip() for line in re.split(r"[\n|]", shorthand) if line.strip()]
    directives = [line for line in lines if line.startswith(".")]
    body = "\n".join(part for line in lines if line[0] != "." for part in with_address(line))
    body = "\n".join([*prologue(body), body])
    body = CONSTANT.sub(lambda match: "%constant_" + match[1].encode().hex(), body)

    # r0 cannot take an atomic's result, so it is kept back even when there is no argument.
    sizes = dict(arguments) or {"": 1}
    for name, run, step in REGISTER.findall(body):
        sizes[name] = max(sizes.get(name, 1), int(run or 0), int(step or 0) + 1)
    first, count = {}, 0
    for name, size in sizes.items():
        first[name], count = count, count + size
    body = REGISTER.sub(lambda match: f"r{first[match[1]] + int(match[3] or 0)}", body)
    return [".kernel test", *directives, *body.splitlines(), ".end"]


def flag(predicate: str, bit: int, source: str = "%key") -> str:
    """Sets a predicate from one bit of a register."""
    return f"and %bit, {source}, ={1 << bit} | icmp_ne {predicate}, %bit, =0"


def repeat(counter: str, limit: str, body: str) -> str:
    """Runs the body with the counter at 0, 1, ... below the limit. p3 is lost."""
    return f"""mov_imm {counter}, 0 | loop | icmp_ge p3, {counter}, {limit} | break p3
        {body}
        iadd {counter}, {counter}, =1 | endloop"""
