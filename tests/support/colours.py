"""Models that tell red, green and blue apart, a green clip, and what programs make of them."""

import json

import onnx
import onnx.parser
from commands import run

FRAMES = 3


def write_model(path, output, body):
    header = '<ir_version: 8, opset_import: ["" : 17]>'
    graph = f"colours (float[rows, 3, 16, 16] x) => (float[{output}] y) {{ {body} }}"
    onnx.save(onnx.parser.parse_model(header + graph), path)
    path.with_suffix(".onnx.modelinfo").write_text(
        "[modelinfo]\nversion=1.0\nlabels=colours.txt\n[x]\nranges=0,10\n"
    )


def write_samples(folder):
    (folder / "colours.txt").write_text("red\ngreen\nblue\n")
    write_model(folder / "classify.onnx", "rows, 3", "m = GlobalAveragePool(x) y = Flatten(m)")
    write_model(folder / "segment.onnx", "rows, 3, 16, 16", "y = Relu(x)")
    run(
        *f"gst-launch-1.0 videotestsrc pattern=green num-buffers={FRAMES} "
        "! video/x-raw,format=RGB,width=64,height=48 "
        "! jpegenc ! qtmux ! filesink".split(),
        "location=a clip.mp4",
        cwd=folder,
    )
    return folder


def assert_green(lines, count=FRAMES):
    best = [json.loads(line)["classes"][0] for line in lines]
    assert [found["label"] for found in best] == ["green"] * count
    assert all(found["score"] > 0.99 for found in best)


def assert_c_app_works(program, folder, **options):
    output = run(program, "classify.onnx", "a clip.mp4", cwd=folder, **options)
    assert output.count("output: rows of 3 float32 at 0x") == FRAMES
    assert output.count("class 1 (green): 1.00") == FRAMES
