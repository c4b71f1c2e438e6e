"""Many runs of many methods on random labeled subsets."""
