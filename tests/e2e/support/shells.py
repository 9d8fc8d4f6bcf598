"""Real interactive shells on a terminal, in which tests press Tab."""

import os
import pty
import re
import select
import shlex
import subprocess
from pathlib import Path

from support import PATIENCE

BASH_COMPLETION = Path("/usr/share/bash-completion/bash_completion")

# Ctrl-T prints the line between marks and empties it. Ctrl-L lists what Tab would choose from.
BASH_START = r"""
PS1=
source {library}
show() {{ printf '<<%s>>' "$READLINE_LINE"; READLINE_LINE=; }}
bind -x '"\C-t": show'
bind '"\C-l": possible-completions'
bind 'set completion-query-items 0'
bind 'set page-completions off'
bind 'set completion-display-width 0'
"""
ZSH_START = r"""
PS1= LISTMAX=1000
fpath=({share}/zsh/site-functions $fpath)
autoload -U compinit && compinit -u -D
unsetopt auto_list auto_menu always_last_prompt
show() {{ print -rn -- "<<$BUFFER>>"; BUFFER=; }}
zle -N show
bindkey -e '^T' show '^L' list-choices
"""


class Shell:
    """`name` is bash or zsh. It finds completions under `share`, as it does when installed."""

    def __init__(self, name, share, home, folder):
        start = BASH_START if name == "bash" else ZSH_START
        paths = {"library": BASH_COMPLETION, "share": shlex.quote(str(share))}
        (home / f".{name}rc").write_text(start.format(**paths))
        environment = {"PATH": os.environ["PATH"], "HOME": home, "XDG_DATA_DIRS": share}
        self.terminal, far_end = pty.openpty()
        subprocess.run(["stty", "rows", "500", "cols", "400", "-echo"], stdin=far_end, check=True)
        self.process = subprocess.Popen(
            ["setsid", "--ctty", name, *(["--no-globalrcs"] if name == "zsh" else []), "-i"],
            stdin=far_end,
            stdout=far_end,
            stderr=far_end,
            cwd=folder,
            env={**environment, "TERM": "vt100", "INPUTRC": os.devnull},
        )
        os.close(far_end)
        # Keys that come before the line editor has started would be taken by the terminal.
        self._read_until(r"\x1b\[\?2004h")

    def _read_until(self, pattern):
        text = ""
        while not (found := re.search(pattern, text, re.DOTALL)):
            assert select.select([self.terminal], [], [], PATIENCE)[0], text
            text += os.read(self.terminal, 1 << 16).decode(errors="replace")
        return found

    def _press(self, keys):
        os.write(self.terminal, f"{keys}\x14".encode())
        shown, line = self._read_until(r"(.*)<<(.*)>>").groups()
        return re.sub(r"\x1b\[[?\d;]*[A-Za-z]|[\0\a\r\x0f]", "", shown), line

    def complete(self, line):
        """What the line becomes with Tab."""
        shown, completed = self._press(f"{line}\t")
        assert not re.search(r"bash:|_\w+:(\w+:)?\d+:", shown), "the shell printed an error"
        return completed

    def listing(self, line):
        """The text that lists the choices at the end of the line."""
        return self._press(f"{line}\x0c")[0]

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.terminal)
