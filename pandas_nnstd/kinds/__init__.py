"""The kinds of column. To add one, write its module and list it here."""

from pandas_nnstd.kinds.base import Field
from pandas_nnstd.kinds.categorical import CategoricalField
from pandas_nnstd.kinds.datetime import DatetimeField
from pandas_nnstd.kinds.numeric import NumericField
from pandas_nnstd.kinds.tags import TagsField
from pandas_nnstd.kinds.text import TextField
from pandas_nnstd.kinds.time import TimeField
from pandas_nnstd.kinds.vector import VectorField

KINDS: dict[str, type[Field]] = {
    field.kind(): field
    for field in (
        TimeField,
        NumericField,
        DatetimeField,
        VectorField,
        TagsField,
        TextField,
        CategoricalField,
    )
}
