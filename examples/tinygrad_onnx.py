"""tinygrad behind ONNX's standard backend interface. Nothing here knows of opconform.

opconform check onnx:Softmax --backend examples/tinygrad_onnx.py

On a CPU, tinygrad needs clang.
"""

from tinygrad import Tensor
from tinygrad.nn.onnx import OnnxRunner


class Prepared:
    def __init__(self, model):
        self.runner = OnnxRunner(Tensor(model.SerializeToString(), device="PYTHON"))

    def run(self, inputs):
        outputs = self.runner(dict(zip(self.runner.graph_inputs, inputs, strict=True)))
        return [output.numpy() for output in outputs.values()]


def prepare(model, device="CPU"):
    return Prepared(model)
