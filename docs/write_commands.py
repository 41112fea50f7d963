"""Writes commands.md from the definitions of the commands: python docs/write_commands.py"""

import re
from collections import Counter, defaultdict
from pathlib import Path

from somkit.cli import build_app

PAGE = Path(__file__).with_name("commands.md")
TOP = """\
<!-- Written by write_commands.py from the commands' help. Do not edit. -->
# Command reference

`somkit COMMAND --help` prints the same. [The command line](command-line.md) has the exit statuses, and each
option's name in Python.
"""
APP = build_app()


def commands(app=APP, path="somkit"):
    """The full name and the parser of each command, and of each command's own commands."""
    for name in app:
        if name.startswith("-"):
            continue
        if app[name].default_command:
            yield f"{path} {name}", app[name]
        else:
            yield from commands(app[name], f"{path} {name}")


def spelling(argument):
    """As it is typed: TABLE, --json or --epochs N."""
    if argument.is_positional_only():
        return argument.name.upper() + "..." * argument.token_count()[1]
    names = [name for name in argument.names if name.startswith("-")]
    return f"{', '.join(names)} {placeholder(argument)}".strip()


def placeholder(argument):
    kinds = {"bool": "", "Literal": "CHOICE", "Path": "PATH", "int": "N", "float": "X"}
    found = re.search(rf"\b({'|'.join(kinds)})\b", str(argument.hint))
    return kinds[found[1]] if found else "TEXT"


def row(argument):
    meaning = re.sub(r"--[a-z][a-z-]*", r"`\g<0>`", " ".join(argument.parameter.help.split()))
    if choices := argument.get_choices():
        meaning += f" Choices: {', '.join(f'`{choice}`' for choice in choices)}."
    default = argument.field_info.default
    if argument.show_default and type(default) in (int, float, str):
        meaning += f" Default: `{default}`."
    return f"| `{spelling(argument)}` | {meaning} |"


def groups(command):
    """The table rows of a command by heading; its own arguments and options have the heading ""."""
    rows = defaultdict(list)
    for argument in arguments(command):
        heading = argument.parameter.group[0].name
        rows["" if heading in ("Arguments", "Parameters") else heading].append(row(argument))
    return [(heading, tuple(lines)) for heading, lines in rows.items()]


def arguments(command):
    found = command.assemble_argument_collection(
        default_parameter=APP.default_parameter, parse_docstring=True
    )
    return [argument for argument in found if argument.show]


def usage(name, command):
    words = [name]
    for argument in arguments(command):
        if argument.is_positional_only():
            words.append(spelling(argument) if argument.required else f"[{spelling(argument)}]")
        elif argument.required:
            words.append(f"{argument.names[-1]} {placeholder(argument)}")
    has_options = any(not (one.required or one.is_positional_only()) for one in arguments(command))
    return " ".join(words + ["[OPTIONS]"] * has_options)


def table(rows):
    return "\n".join(["| Argument | Meaning |", "|---|---|", *rows])


def page():
    found = {name: (command, groups(command)) for name, command in commands()}
    uses = Counter(group for _, own in found.values() for group in own if group[0])
    shared = [group for group, count in uses.items() if count > 1]
    parts = [TOP.strip()]
    for name, (command, own) in found.items():
        summary = command.help.split("\n")[0]
        parts += [f"## {name.removeprefix('somkit ')}", summary, f"```text\n{usage(name, command)}\n```"]
        for heading, rows in own:
            if (heading, rows) not in shared:
                parts += [f"**{heading}**", table(rows)] if heading else [table(rows)]
        links = [f"[{h}](#{h.lower().replace(' ', '-')})" for h, rows in own if (h, rows) in shared]
        if links:
            parts.append(f"It also takes the shared options: {', '.join(links)}.")
    parts.append("## Shared options")
    for heading, rows in shared:
        parts += [f"### {heading}", table(rows)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
