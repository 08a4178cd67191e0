"""A formula applied to a table of covariates, as a design matrix."""

import warnings
from functools import partial
from math import prod
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from zoo.core.arrays import Floats
from zoo.core.errors import InputError
from zoo.data.formulas import MAX_TERMS, Formula


class Design:
    """A formula, with the levels and knots that it takes from the fitted documents.

    Parameters
    ----------
    formula : Formula
        The parsed formula.
    table : DataFrame
        Its columns, each of floats or a Categorical of strings, with a row for each document.
    center_splines : bool
        Whether `cr` and `cc` exclude the constant, which the intercept spans.

    Attributes
    ----------
    terms : list of str
        The names of the matrix's columns after the intercept.
    fitted : ndarray
        The (document, term) matrix of `table`, with the intercept first.
    levels : dict
        For each column that is used as a factor, its levels with the reference first.
    """

    def __init__(self, formula: Formula, table: pd.DataFrame, center_splines: bool = True) -> None:
        self.formula, self.table, self._spec = formula, table, formula.terms
        self.center_splines = center_splines
        self.levels: dict[Any, list[Any]] = {
            name: list(cells.cat.categories)
            for name, cells in table.items()
            if cells.dtype == "category"
        }
        self._context = formula.strings | self._resolve_references()
        if center_splines:
            self._context |= _build_centered_splines()
        self._check_level_counts()
        matrix = self._evaluate_formula(table)
        self._spec = matrix.model_spec
        self.terms = [formula.restore_names(name) for name in self._spec.column_names[1:]]
        self.fitted: Floats = self._require_finite(matrix, table).toarray()

    def __reduce__(self) -> tuple[Any, ...]:
        """Rebuild the design on a cluster's worker, since formulaic's transforms cannot be sent."""
        return Design, (self.formula, self.table, self.center_splines)

    def __deepcopy__(self, memo: dict[int, Any]) -> Design:
        return self  # it is immutable

    def build_matrix(self, table: pd.DataFrame) -> sparse.csr_array:
        """Return the (row, term) matrix of other values, with the intercept first."""
        return self._require_finite(self._evaluate_formula(table), table)

    def require_full_rank(self) -> None:
        """Raise InputError unless the fitted documents identify every term's coefficient."""
        document_count, term_count = self.fitted.shape
        min_term_count = 1 if self.formula.groupings and self.table.columns.empty else 2
        if not min_term_count <= term_count <= min(MAX_TERMS, document_count):
            raise InputError(
                f"The formula gives {term_count - 1:,} terms for {document_count:,} documents. It "
                f"needs a covariate that varies, fewer terms than documents, and at most "
                f"{MAX_TERMS}."
            )
        # In X = QR, |R[j, j]| is the norm of column j after projecting out the columns before it.
        residual_norms = np.abs(np.diag(np.linalg.qr(self.fitted, mode="r")))
        is_collinear = residual_norms <= 1e-10 * np.linalg.norm(self.fitted, axis=0)
        if is_collinear.any():
            raise InputError(
                f"The term {self.terms[is_collinear.argmax() - 1]} is constant, or follows from "
                "the terms before it, so its effect is not identified. Remove one of them."
            )

    def _resolve_references(self) -> dict[str, Any]:
        """Complete `levels` from the calls of `C`, and return the contrasts by alias."""
        from formulaic.transforms.contrasts import TreatmentContrasts

        contrasts = {
            alias: TreatmentContrasts() if base is None else TreatmentContrasts(base)
            for alias, base in self.formula.references.items()
        }
        for name, alias in self.formula.get_categorical_calls():
            if name not in self.levels:
                self.levels[name] = np.unique(self.table[name]).tolist()
            if alias and (base := self.formula.references[alias]) is not None:
                levels = self.levels[name]
                levels.insert(0, levels.pop(_find_level(levels, base, name)))
                contrasts[alias] = TreatmentContrasts(levels[0])
        return contrasts

    def _check_level_counts(self) -> None:
        """Check before any matrix is built, as a level for each document would exhaust memory."""
        for term in self.formula.terms:
            width = prod(
                max(self.table[name].nunique() - 1, 1)
                for factor in term.factors
                for name in self.formula.get_columns(factor)
                if self.table[name].dtype == "category" or "C(" in factor.expr
            )
            if width > MAX_TERMS:
                raise InputError(
                    f"The term {self.formula.restore_names(str(term))} has {width:,} levels; "
                    f"the limit is {MAX_TERMS}."
                )

    def _evaluate_formula(self, table: pd.DataFrame) -> Any:
        from formulaic.errors import DataMismatchWarning, FormulaicError

        data = pd.DataFrame(
            {alias: table[name].array for alias, name in self.formula.columns.items()},
            range(len(table)),
        )
        options = {"context": self._context, "output": "sparse", "na_action": "ignore"}
        try:
            with warnings.catch_warnings(action="ignore"):
                warnings.simplefilter("error", DataMismatchWarning)
                return self._spec.get_model_matrix(data, **options)
        except (
            FormulaicError,
            DataMismatchWarning,
            AttributeError,
            TypeError,
            ValueError,
        ) as error:
            reason = self.formula.restore_names(str(error).partition("\n")[0])
            raise InputError(f"Cannot apply '{self.formula.text}': {reason}") from None

    def _require_finite(self, matrix: Any, table: pd.DataFrame) -> sparse.csr_array:
        cells = sparse.csr_array(matrix.tocsr(), dtype=float).tocoo()
        for index in np.flatnonzero(~np.isfinite(cells.data))[:1]:
            raise InputError(
                f"The term {self.terms[cells.col[index] - 1]} is not finite for document "
                f"{table.index[cells.row[index]]}."
            )
        return cells.tocsr()


def _find_level(levels: list[Any], reference: Any, column: str) -> int:
    """Return the index of `reference`, which matches as a number or in any letter case."""
    if reference in levels:
        return levels.index(reference)
    for index, level in enumerate(levels):
        if str(level).casefold() == str(reference).casefold():
            return index
    raise InputError(
        f"The reference {reference!r} of contr.treatment is not a level of column '{column}'. "
        f"Its levels are: {', '.join(map(str, levels[:20]))}{', ...' * (len(levels) > 20)}."
    )


def _build_centered_splines() -> dict[str, Any]:
    from formulaic.transforms import stateful_transform
    from formulaic.transforms.cubic_spline import cubic_spline

    return {
        name: stateful_transform(partial(cubic_spline, cyclic=cyclic, constraints="center"))
        for name, cyclic in (("cr", False), ("cc", True))
    }
