import struct
import zipfile


def class_bytes(name, parent="robocode/Robot", uses=(), flags=0x21):
    """The head of a class file, which is all that is read before a battle. It needs no Java."""
    pool = b""
    for place, each in enumerate((name, parent, *uses)):
        pool += struct.pack(">BH", 1, len(each)) + each.encode() + struct.pack(">BH", 7, 2 * place + 1)
    return struct.pack(">IHHH", 0xCAFEBABE, 0, 52, 2 * (2 + len(uses)) + 1) + pool + struct.pack(">4H", flags, 2, 4, 0)


def put_class(root, name, *args, **options):
    path = root / f"{name}.class"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(class_bytes(name, *args, **options))
    return path


def packaged(class_name, version, code=None):
    """The files of one robot, as Robocode packages it."""
    name = class_name.replace(".", "/")
    described = f"robot.classname={class_name}\nrobot.version={version}\nrobot.description=\\   A\\n  robot\n"
    return {f"{name}.class": code or class_bytes(name), f"{name}.properties": described}


def put_jar(path, files):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as jar:
        for name, data in files.items():
            jar.writestr(name, data)
    return path
