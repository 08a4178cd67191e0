"""LDA on the AP news stories: held-out perplexity, time and memory against tomotopy."""

import resource

import zoo
from benchmarks import peers, shared

if __name__ == "__main__":
    parser = shared.create_data_parser(__doc__)
    parser.add_argument("-k", type=int, default=20)
    flags = parser.parse_args()
    train, test = shared.split_documents(zoo.read(flags.data / "ap" / "ap.dat.gz"))
    shared.warm_up_model(zoo.LDA(k=2), test)
    rows = []
    for priors in ({}, {"alpha": 0.1, "beta": 0.05}):
        label = "alpha 0.1, beta 0.05" if priors else "learned"
        fit = zoo.LDA(k=flags.k, **priors).fit(train, "advi", threads=1, verbose=False)
        our_result = fit.mean("phi"), fit.mean("alpha"), fit.run["seconds"]
        del fit
        peer_result = peers.fit_tomotopy_lda(
            train.counts, flags.k, 0.1, 0.05, learn_alpha=not priors
        )
        for tool, (phi, alpha, seconds) in (("ours, ADVI", our_result), ("tomotopy", peer_result)):
            score = shared.compute_completion_perplexity(test.counts, phi, alpha)
            rows.append({"priors": label, "tool": tool, "perplexity": score, "seconds": seconds})
    shared.print_table(rows)
    for name, usage_target in (
        ("Python", resource.RUSAGE_SELF),
        ("Stan", resource.RUSAGE_CHILDREN),
    ):
        print(f"Peak memory of {name}: {resource.getrusage(usage_target).ru_maxrss / 1e6:.2f} GB")
