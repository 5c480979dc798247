"""Turns any dtype into float64 values, or into codes plus distinct labels. Only this layer knows dtypes."""
