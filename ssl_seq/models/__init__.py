"""HMM and HCRF parameters, and the exact map between them."""

from ssl_seq.models.hcrf import Hcrf, align, class_scores, emitter, frame_logits, per_frame
from ssl_seq.models.hmm import Hmm, displace, to_hcrf
from ssl_seq.models.scorer import Expert, Scorer, project
