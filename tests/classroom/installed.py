"""Has an installed `tankyard`, whose path it is given, serve a lesson, a ladder and every file that a page names.

CI runs it on a wheel, in a network namespace that has nothing but loopback.
"""

import fcntl
import re
import socket
import struct
import sys
import tempfile
from pathlib import Path

from school import DUCK, SHOOTER, Class, Server

SIOCSIFFLAGS, UP = 0x8914, 1

if [name for _, name in socket.if_nameindex()] == ["lo"]:  # in a new namespace it is down
    with socket.socket() as control:
        fcntl.ioctl(control, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", UP))
with tempfile.TemporaryDirectory() as folder, Server(Path(folder), command=sys.argv[1:]) as server:
    year_9 = Class(server.teacher())
    ada, bo = year_9.join("Ada"), year_9.join("Bo")
    page = ada.get(f"/students/{ada.id}", file="lesson_1_drive.py").text
    files = re.findall(r'<(?:script|link|img)[^>]* (?:src|href)="([^"]+)"', page)
    for file in files:
        assert file.startswith("/"), file
        answer = ada.get(file).raise_for_status()
        files += [
            path for name in re.findall(r'"\./(\w+\.js)";', answer.text) if (path := f"/static/{name}") not in files
        ]
    lesson = ada.run(ada.text_of("lesson_1_drive.py").replace("100", "400"), "lesson_1_drive.py", against="")
    assert lesson["passed"] and ada.get(lesson["replay"]).status_code == 200
    assert ada.submit(SHOOTER)["accepted"] and bo.submit(DUCK)["accepted"]
    assert year_9.wait_for_ladder() == ["Ada", "Bo"]
    print(f"It served {len(files)} files, a lesson and a ladder, with the interfaces {socket.if_nameindex()}.")
