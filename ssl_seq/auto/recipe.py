"""Every tuned number of `auto` that is no option, by the step of docs/auto.md that reads it."""

from typing import NamedTuple


class Recipe(NamedTuple):
    # 2. Geometry.
    dtw_reach: float = 1 / 6  # Of the length, along an antidiagonal. The band is twice as wide.
    dtw_diagonal_weight: float = 1.5
    neighbors: int = 10
    neighbor_decay: float = 1.5  # The nth neighbour weighs n to minus this power.
    product_share: float = 0.5  # Of the graph of the views' product, beside their own graphs.
    edges: int = 32  # Kept for a sequence, once the graphs are joined and made symmetric.
    rank: int = 256  # Of the embedding.
    summary_share: float = 0.2  # Of the summaries' dot products in the embedding's kernel.
    all_pairs: int = 2048  # Past this many sequences, they are compared with landmarks only.
    landmarks: int = 1024

    # 3. Pseudo-labels.
    folds: int = 4
    usual_lead: float = 3.0  # Scores are scaled to this mean lead of the best class.
    sharpening: float = 2.0  # What logits are multiplied by, before and after smoothing.
    smoothing_steps: int = 6
    spread_steps: int = 30
    spread_restart: float = 0.1  # The labels' share in each step of label spreading.
    spread_push: float = 0.5
    spread_smoothing: float = 0.8  # The `smoothing` at which label spreading counts once.
    later_spread_share: float = 0.35  # Its say after the first round.
    supervised_share: float = 0.25  # The say of the ridge that saw only the labels.
    first_kept_share: float = 0.6  # Of each class, the surest; it grows to all by the last round.
    round_label_weight: float = 5.0
    round_penalty: float = 3e-4
    round_steps: int = 16  # Of conjugate gradients.
    supervised_penalty: float = 0.01
    supervised_steps: int = 20

    # 4. Class sizes.
    firm: float = 32.0  # How hard the classes are pulled toward their shares among the labels,
    loose: float = 0.43  # and how hard when they are let go.
    firmness_per_sequence: float = 2.0  # A small pool is uneven by chance.
    class_pseudo_count: float = 10.0
    balancing_steps: int = 10
    misfit_strain: float = 0.3  # What the log of the ridge's error counts, beside the share of overruled verdicts.

    # 5. The second pass.
    second_frames: int = 12
    second_width: int = 24
    second_kept_share: float = 0.8
    second_ridge: float = 0.05
    second_stretch: float = 0.375  # A direction is multiplied by this power of its spread between classes.
    first_graph_share: float = 0.5
    first_embedding_share: float = 0.3

    # 6. The check on the pool. Gains are over chance, in log-odds.
    blind_gain: float = 0.2
    sighted_gains: tuple[float, ...] = (1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0)
    most_asked_labels: int = 4  # Per class. More raise the bar no further.
    blind_evidence: float = 1.5  # The log Bayes factor that it takes.
    too_few_trials: float = 3.5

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

    # 8. Weights on whole sequences, and how far to trust them.
    course_steps: int = 6
    prototypes: int = 512
    prototype_steps: int = 3  # Of k-means.
    clustered: int = 4096  # The most summaries that the prototypes are found from.
    linear_scale: float = 0.3  # Of the summaries beside the closenesses: it sets how hard each is shrunk.
    summary_penalty: float = 0.03  # Over the number of sequences.
    summary_steps: int = 40
    probes: int = 256  # The most sequences that the trial models leave out.
    caution: float = 0.35  # The say of the labels-only posteriors in what the probabilities are calibrated to.
    one_label_sharpness: float = 0.4


RECIPE = Recipe()
