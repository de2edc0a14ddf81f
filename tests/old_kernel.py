"""The `tankyard` command as on a kernel that cannot confine, for `python -c`."""

WITHOUT_LANDLOCK = """
import errno, sys, pyseccomp
old_kernel = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
old_kernel.add_rule(pyseccomp.ERRNO(errno.ENOSYS), 444)
old_kernel.load()
from tankyard.cli.main import main
main()
"""
