"""Every inference method, by name. Adding a method adds one entry here."""

from zoo.inference.bootstrap.method import HalfSampleBootstrap
from zoo.inference.em.method import VariationalEM
from zoo.inference.mcmc.method import CollapsedGibbs
from zoo.inference.method import CVB0_SWEEPS, InferenceMethod
from zoo.inference.stan.methods import MeanFieldADVI, NoUTurnSampler
from zoo.inference.variational.methods import VariationalMethod
from zoo.inference.variational.state import Algorithm

CVB0 = VariationalMethod(Algorithm.CVB0, CVB0_SWEEPS)
EM = VariationalEM()
ONLINE = VariationalMethod(Algorithm.ONLINE, 200)
CVB = VariationalMethod(Algorithm.CVB, 600)
VB = VariationalMethod(Algorithm.VB, 2000)
GIBBS = CollapsedGibbs()
BOOTSTRAP = HalfSampleBootstrap()
ADVI = MeanFieldADVI()
NUTS = NoUTurnSampler()

# From the fastest to the slowest.
METHODS: dict[str, InferenceMethod] = {
    method.name: method for method in (CVB0, EM, ONLINE, CVB, VB, GIBBS, BOOTSTRAP, ADVI, NUTS)
}
