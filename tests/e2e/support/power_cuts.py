"""Runs a command, and gives what a power cut at each of its steps could leave in a folder.

A file's contents last from its own sync, and a folder's names from the folder's. A file system may
also keep either kind early, so each moment leaves up to three disks.
"""

import contextlib
import errno
import os
import shutil
import socket
import subprocess
import threading
import uuid
from pathlib import Path

from support import PATIENCE, ROOT, command_line, need

SPY = ROOT / "build" / "tests" / "libdisk_spy.so"
# Whether unsynced names last, and whether unsynced contents do.
FILE_SYSTEMS = [(False, False), (True, False), (False, True)]


class Disk:
    """Follows a folder, all of which counts as synced at the start."""

    def __init__(self, folder, failing_sync=None):
        self.cuts = {}  # sets of (path, contents or None for a folder), in order of appearance
        self.syncs = 0
        self._failing_sync = failing_sync
        self._handles = {}  # by inode; they keep its number from being used again
        self._synced = {}  # by inode: bytes, or a folder's inodes by name
        self._blobs = {}
        self._root = self._hold(folder)
        for path in [folder, *folder.rglob("*")]:
            self._sync(path)

    def _hold(self, path):
        handle = os.open(path, os.O_PATH)
        inode = os.fstat(handle).st_ino
        if self._handles.setdefault(inode, handle) != handle:
            os.close(handle)
        return inode

    def _path(self, inode):
        return Path(f"/proc/self/fd/{self._handles[inode]}")

    def _read(self, inode):
        path = self._path(inode)
        if not path.is_dir():
            contents = path.read_bytes()
            return self._blobs.setdefault(contents, contents)
        names = {}
        for entry in path.iterdir():
            # SQLite builds its index anew after a crash.
            if not entry.name.endswith("-shm"):
                with contextlib.suppress(FileNotFoundError):
                    names[entry.name] = self._hold(entry)
        return names

    def _sync(self, path):
        inode = self._hold(path)
        self._synced[inode] = self._read(inode)

    def _walk(self, folder, path, names_last, contents_last):
        names = self._read(folder) if names_last else self._synced.get(folder, {})
        for name, inode in names.items():
            if self._path(inode).is_dir():
                yield path / name, None
                yield from self._walk(inode, path / name, names_last, contents_last)
            elif name.endswith(".partial"):
                yield path / name, b""  # never read, so its contents make no new case
            else:
                yield (
                    path / name,
                    self._read(inode) if contents_last else self._synced.get(inode, b""),
                )

    def _cut(self):
        for file_system in FILE_SYSTEMS:
            self.cuts[frozenset(self._walk(self._root, Path(), *file_system))] = None

    def synced(self):
        return frozenset(self._walk(self._root, Path(), *FILE_SYSTEMS[0]))

    def answer(self, pid, file):
        if self._failing_sync is None:
            self._cut()
        if file < 0:
            return 0
        self.syncs += 1
        if self.syncs == self._failing_sync:
            return errno.EIO
        self._sync(f"/proc/{pid}/fd/{file}")
        return 0

    def _serve(self, listener):
        with contextlib.suppress(OSError):
            while True:
                with listener.accept()[0] as line:
                    line.send(bytes([self.answer(*map(int, line.recv(99).split()))]))

    def run(self, *arguments):
        need(SPY.exists(), f"{SPY} is not built")
        name = uuid.uuid4().hex
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(f"\0{name}".ljust(108, "\0"))
            listener.listen()
            server = threading.Thread(target=self._serve, args=[listener])
            server.start()
            try:
                result = subprocess.run(
                    command_line(*arguments),
                    env={**os.environ, "LD_PRELOAD": str(SPY), "DISK_SPY": name},
                    capture_output=True,
                    text=True,
                    timeout=PATIENCE,
                    check=False,
                )
            finally:
                listener.shutdown(socket.SHUT_RDWR)
                server.join()
        self._cut()
        return result

    def close(self):
        for handle in self._handles.values():
            os.close(handle)


def restore(cut, folder):
    shutil.rmtree(folder)
    folder.mkdir()
    for path, contents in sorted(cut, key=lambda entry: entry[0]):
        if contents is None:
            (folder / path).mkdir()
        else:
            (folder / path).write_bytes(contents)


def after_each_cut(folder, *arguments):
    """Puts each disk into the folder in turn. It yields whether the command had ended by then."""
    with contextlib.closing(Disk(folder)) as disk:
        result = disk.run(*arguments)
        assert result.returncode == 0, result.stderr
        last = disk.synced()
    for cut in disk.cuts:
        restore(cut, folder)
        yield cut == last
