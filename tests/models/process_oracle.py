"""Reference log densities of the Gaussian processes in gdtm.stan and dctm.stan."""

import numpy as np
from scipy import stats
from scipy.special import log_softmax, softmax
from sklearn.gaussian_process import kernels

import zoo
from tests.corpora import DENSE
from tests.logit_oracle import PRIORS, LogDensity

CORPUS = zoo.Corpus.from_counts(DENSE, meta={"year": [0, 3, 5, 0]})
SETTINGS = {"time": "year", "period": [0, 1, 2, 6]}
PERIOD_INDICES, TIMES = [0, 2, 2, 0], np.array([[0], [0.5], [1.75]])
KERNELS = {
    # As in DTM: the covariance is the total variance of the increments that two periods share.
    "wiener": lambda _: lambda times: np.minimum(times, times.T),
    "ou": lambda scale: kernels.Matern(scale, nu=0.5),
    "se": kernels.RBF,
    "cauchy": lambda scale: kernels.RationalQuadratic(scale / np.sqrt(2), alpha=1),
    "periodic": lambda scale: kernels.ExpSineSquared(scale, periodicity=3),
}


class ProcessDensity(LogDensity):
    """Adds the Gaussian processes of a model on `CORPUS`. `gram` is its kernel between periods."""

    def __init__(self, data, raw, kernel):
        super().__init__(data, raw)
        self.drift_prior = None if kernel == "wiener" else (0.5, 0.75)
        self.gram = KERNELS[kernel](self.transform_scale("lengthscale", (1, 0.5)))(TIMES)
        self.gram += 1e-6 * np.eye(len(TIMES))
        self.inducing = data["Inducing"] - 1

    def transform_shares(self):
        """Return (period, topic) log shares."""
        covariance = 1 + self.transform_scale("share_drift", self.drift_prior) ** 2 * self.gram
        logits = self.transform_paths("shares", covariance, self._build_logit_transform("shares"))
        return log_softmax(logits.T, axis=1)

    def transform_topics(self, theta):
        """Return (period, topic, word) probabilities."""
        contrast = self.transform_scale("contrast")
        drift = self.transform_scale("drift", self.drift_prior)
        background = np.log(self.transform_rows("background", np.zeros((1, 4)), 4.0))[0]
        origin = np.outer(background, self.data["phi_constant_coordinates"])
        compute_topic_paths = self._build_logit_transform("phi", origin)

        def compute_paths(raw, factor):
            paths = compute_topic_paths(raw.reshape(self.data["phi_precision"].shape), factor)
            shift = self.compute_word_shift(background + paths.mean(axis=2), theta)
            return np.vstack(paths + shift[:, None])

        paths = self.transform_paths("phi", contrast**2 + drift**2 * self.gram, compute_paths)
        return softmax(background + paths.T.reshape(len(TIMES), -1, 4), axis=2)

    def transform_paths(self, name, covariance, compute_paths=None):
        """Return (path, period) values of Gaussian processes with a (period, period) covariance.

        `compute_paths(raw, factor)` gives their values at the inducing periods.
        """
        axes, cross_covariance = self.data[f"{name}_axes"], covariance[self.inducing]
        inducing_covariance = cross_covariance[:, self.inducing]
        factor = np.linalg.cholesky(axes @ inducing_covariance @ axes.T)

        def transform(raw):
            if compute_paths:
                return compute_paths(raw, factor)
            return self._to_paths(name, self._compute_weights(name, raw, factor)[0], factor)

        paths = self.add_jacobian(transform, name)
        self.total += stats.multivariate_normal.logpdf(paths, cov=inducing_covariance).sum()
        return paths @ np.linalg.solve(inducing_covariance, cross_covariance)

    def _compute_weights(self, name, raw, factor, origin=0):
        """Return whitened weights, and their approximate posterior precision."""
        precision = self.data[f"{name}_precision"]
        total = 1 + precision * np.diag(factor) ** 2
        information = (self.data[f"{name}_information"] - precision * origin) @ factor
        return information / total + raw / np.sqrt(total), total

    def _to_paths(self, name, weights, factor):
        return weights @ factor.T @ np.linalg.inv(self.data[f"{name}_axes"]).T

    def _build_logit_transform(self, name, origin=0):
        """Return a `compute_paths` whose weights' common shift is one direction of raw."""

        def compute_paths(raw, factor):
            weights, total = self._compute_weights(name, raw, factor, origin)
            directions = np.sqrt(total / total.sum(axis=-2, keepdims=True))
            shift = (directions * raw).sum(axis=-2, keepdims=True) / np.sqrt(raw.shape[-2])
            centred = weights - weights.mean(axis=-2, keepdims=True)
            return self._to_paths(name, centred + shift, factor)

        return compute_paths


def get_process_shapes(data):
    """Return the shapes of gdtm.stan's raw parameters."""
    k, inducing_count = data["K"], data["M"]
    shapes = {f"{name}_raw": data[f"learn_{name}"] for name in [*PRIORS, "lengthscale"]}
    shapes |= {"background_raw": (1, 4), "phi_raw": (4 * k, inducing_count)}
    return shapes | {"shares_raw": (k, inducing_count), "theta_raw": (4, k)}
