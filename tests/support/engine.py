#!/usr/bin/python3
"""Stands in for Docker where there is none. It has one image, `servers`, which is the host's
system folders, and builds the container that the command line asks for with bubblewrap."""

import csv
import os
import sys

IMAGE_ID = "sha256:" + "5e" * 32


def options(words: list[str], name: str) -> list[str]:
    return [word.removeprefix(name + "=") for word in words if word.startswith(name + "=")]


def system_folders() -> list[str]:
    plan: list[str] = []
    for name in ("bin", "lib", "lib64", "sbin", "usr"):
        if os.path.islink("/" + name):
            plan += ["--symlink", os.readlink("/" + name), "/" + name]
        else:
            plan += ["--ro-bind-try", "/" + name, "/" + name]
    return plan + ["--ro-bind", "/etc", "/etc", "--proc", "/proc", "--dev", "/dev"]


def run(words: list[str]) -> None:
    if words[-2] != IMAGE_ID:
        sys.exit("No such image: " + words[-2])
    plan = ["bwrap", "--unshare-pid", "--as-pid-1", "--unshare-ipc", "--clearenv", "--chdir", "/"]
    if "--network=none" in words:
        plan += ["--unshare-net", "--unshare-uts", "--hostname", *options(words, "--hostname")]
    if "--cap-drop=ALL" in words and os.geteuid() == 0:
        plan += ["--cap-drop", "ALL"]
        for name in options(words, "--cap-add"):
            plan += ["--cap-add", "CAP_" + name]
    plan += system_folders()
    for folder in options(words, "--tmpfs"):
        path, settings = folder.split(":")
        plan += ["--perms", "1777", "--size", settings.split("size=")[1], "--tmpfs", path]
    for fields in csv.reader(options(words, "--mount")):
        plan += ["--ro-bind" if "readonly" in fields else "--bind"]
        plan += options(fields, "source") + options(fields, "target")
    if "--read-only" in words:
        plan += ["--remount-ro", "/"]
    os.execvp("bwrap", plan + options(words, "--entrypoint") + words[-1:])


def main(words: list[str]) -> None:
    if words[0] == "run":
        run(words)
    elif words[0] in ("image", "pull") and words[-1] != "servers":
        sys.exit("Error: No such image: " + words[-1])
    elif words[0] == "image":
        print(IMAGE_ID, "FROM_IMAGE%3Da+b%3Dc")
    elif words[0] == "info":
        print("[name=seccomp,profile=default]")


main(sys.argv[1:])
