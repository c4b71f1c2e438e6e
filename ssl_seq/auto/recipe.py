"""Every tuned number of `auto` that is no option, by the step of docs/auto.md that reads it."""

from typing import NamedTuple


class Recipe(NamedTuple):
    # 2. The graph.
    dtw_reach: float = 1 / 6  # Of the length, along an antidiagonal. The band is twice as wide.
    dtw_diagonal_weight: float = 1.5
    neighbors: int = 10
    neighbor_decay: float = 1.5  # The nth neighbour weighs n to minus this power.
    product_share: float = 0.5  # Of the graph of the views' product, beside their own graphs.
    edges: int = 16  # Kept for a sequence, once the graphs are joined and made symmetric.
    all_pairs: int = 2048  # Past this many sequences, they are compared with landmarks only.
    landmarks: int = 1024

    # 3. The voices.
    course_steps: int = 6  # Of the frames' summary.
    prototypes: int = 512
    prototype_steps: int = 3  # Of k-means.
    clustered: int = 4096  # The most summaries that the prototypes are found from.
    linear_scale: float = 0.3  # Of the summaries beside the closenesses: it sets how hard each is shrunk.
    rank: int = 512  # Of each ridge; twice that if every sequence has a label.
    embedded_numbers: int = 12_000_000  # The rank falls if a ridge would hold more.
    pool_penalty: float = 0.2
    supervised_penalty: float = 0.02
    voice_doubt: float = 0.6
    weighing_steps: int = 30
    anchors: int = 256
    label_noise: float = 0.05
    correction: float = 0.7  # The share of what the ridges miss at the labels that is put right.

    # 4. Pseudo-labels.
    usual_lead: float = 3.0  # Scores are scaled to this mean lead of the best class,
    first_sharpness: float = 0.3  # and multiplied by a factor that rises over the rounds.
    last_sharpness: float = 2.0
    smoothing_steps: int = 6
    sharpening: float = 1.5  # Undoes the blur of smoothing.
    spread_steps: int = 20  # Of label spreading.
    spread_smoothing: float = 0.9
    spread_push: float = 0.5
    later_spread_share: float = 0.3  # Its say after the start.

    # 5. Class sizes.
    even_firmness: float = 0.8
    share_memory: float = 0.3  # The say of the shares that the labels alone predict.
    balancing_steps: int = 8
    skew_doubt: float = 0.03  # In shares of the pool.

    # 6. The check on the pool. Gains are over chance, in log-odds.
    blind_gain: float = 0.5
    sighted_gains: tuple[float, ...] = (1.5, 2.0, 2.5, 3.0, 3.5, 4.0)
    blind_evidence: float = 1.0  # The log Bayes factor that it takes.
    most_overruled: float = 0.3  # Of the labels' own verdicts, by blind voices. Past this the pool is set aside.
    caution: float = 0.35  # The say of the labels-only posteriors in what the probabilities are calibrated to.
    one_label_sharpness: float = 0.4

    # 7. HMMs.
    label_weight: float = 2.0  # Beside a sure pseudo-label.
    width: int = 40
    states: int = 12
    discriminant_ridge: float = 0.3
    covariance_frames: float = 5.0  # Per channel: what a prior covariance is worth.
    sequences_per_chain: int = 2
    chain_steps: int = 6  # Of k-means.
    mean_frames: float = 3.0  # What the class's own mean at a state is worth to each chain.
    class_mean_frames: float = 0.01  # What the class's overall mean is worth to that.
    variance_floor: float = 0.07

    # 8. How far to trust the HMMs, and how sure to be.
    folds: int = 4
    probes: int = 256  # The most sequences that the trial HMMs leave out.
    error_power: float = 3.0  # The HMMs' odds against the voices are this power of the ratio of their errors.
    untried_sharpness: float = 0.3  # Of the HMMs' scores per frame, when nothing can be held out.


RECIPE = Recipe()
