"""Single kernels and operators."""
