"""What the library and the plugin show to the programs that load them."""

import os
import re
from pathlib import Path

from commands import run
from paths import ROOT

BUILD = Path(os.environ["HV_BUILD"])


def exported(library):
    return set(run("nm", "--dynamic", "--defined-only", "--just-symbols", BUILD / library).split())


def test_library_exports_what_its_headers_declare():
    headers = "".join(path.read_text() for path in ROOT.glob("api/include/gst/hipvision/*.h"))
    declared = re.findall(r"^GST_HIP_VISION_API [^(]*?(\w+)\(", headers, re.MULTILINE)
    assert exported("api/libgsthipvision-1.0.so") == set(declared)


def test_plugin_exports_its_entry_points():
    assert exported("elements/libgsthipvision.so") == {
        "gst_plugin_hipvision_get_desc",
        "gst_plugin_hipvision_register",
    }
