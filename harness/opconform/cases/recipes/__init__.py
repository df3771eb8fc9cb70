"""Which cases a check runs, as lists of recipes.

docs/checking.md gives users an outline. The lengths and sizes of the default profile are these:

- Attributes: every combination of ranks, axes and modes. Past 250 combinations, each pair comes first.
- Shapes: one to four axes, and a few cases with five. Each axis is in turn empty and of length 1.
- Long: each axis at 17 to 4,133, and sums that overflow a 16-bit or an integer total.
- Ladder: each axis from 9 to 2¹⁶, in steps of at most 1.5. It goes on to 2²⁰ if the axis is dense and summed,
  or if the formula is fused.
- Large: 150,000 and 1.2 million elements, five sizes between them for dense calls, and one case of 1.8
  million. Each axis also passes 2¹⁶, all three axes of a matrix product pass 128, and an indexed axis passes
  2²⁴.
- Huge: sparse axes past 2²⁴, 2³¹ and 2³², with little stored.

A kernel's first dtype gets the whole list. Each other dtype gets the cases about values and requests, two
large cases, and a different seventh of the rest.
"""
