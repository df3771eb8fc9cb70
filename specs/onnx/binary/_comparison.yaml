extends: _a_and_b
outputs: {C: {dtype: bool}}
accuracy: {exact: true}
