"""HMM and HCRF parameters, and the exact map between them."""
