# The same, where the derivative is computed from the forward result.
extends: _smooth
backward: {uses: [output], inplace: [out_grad, output]}
