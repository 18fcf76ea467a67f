"""tfext completion"""

import click


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags and sources.

    Put `eval "$(tfext completion bash)"` in ~/.bashrc, or likewise for zsh. For fish: `tfext completion fish | source`.
    """
    from click.shell_completion import get_completion_class

    completion = get_completion_class(shell)
    assert completion
    click.echo(completion(context.find_root().command, {}, "tfext", "_TFEXT_COMPLETE").source())
