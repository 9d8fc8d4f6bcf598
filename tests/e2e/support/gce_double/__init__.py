"""A double of Compute Engine and the services around it on loopback, with an sshd for each VM.

Tests get one from the `gce` fixture. To run one by hand, see __main__.py.
"""

from .server import Double

__all__ = ["Double"]
