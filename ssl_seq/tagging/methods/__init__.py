"""The taggers, one file each.

Later ones call the free functions of `crf`, `hmm` and `local_crf`.
"""
