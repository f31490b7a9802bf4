"""tf.distributions and tf.contrib.distributions."""

from tfcompat.namespaces.table import export

_CORE, _CONTRIB = "python.ops.distributions", "contrib.distributions.python.ops"
# Our module, TensorFlow's module, and the names.
_IN_CORE = [
    ("base", "distribution", "Distribution FULLY_REPARAMETERIZED NOT_REPARAMETERIZED ReparameterizationType"),
    ("choices", "bernoulli", "Bernoulli"),
    ("choices", "categorical", "Categorical"),
    ("counts", "dirichlet_multinomial", "DirichletMultinomial"),
    ("counts", "multinomial", "Multinomial"),
    ("divergences", "kullback_leibler", "RegisterKL kl_divergence"),
    ("gammas", "beta", "Beta"),
    ("gammas", "dirichlet", "Dirichlet"),
    ("gammas", "exponential", "Exponential"),
    ("gammas", "gamma", "Gamma"),
    ("located", "laplace", "Laplace"),
    ("located", "normal", "Normal"),
    ("located", "student_t", "StudentT"),
    ("located", "uniform", "Uniform"),
]
_IN_CONTRIB = [
    ("choices", f"{_CONTRIB}.onehot_categorical", "OneHotCategorical"),
    ("composed", f"{_CONTRIB}.independent", "Independent"),
    ("composed", f"{_CONTRIB}.mixture", "Mixture"),
    ("composed", f"{_CONTRIB}.mixture_same_family", "MixtureSameFamily"),
    ("counts", f"{_CONTRIB}.poisson", "Poisson"),
    ("located", f"{_CONTRIB}.logistic", "Logistic"),
    ("multivariate", f"{_CONTRIB}.mvn_diag", "MultivariateNormalDiag"),
    ("multivariate", f"{_CONTRIB}.mvn_full_covariance", "MultivariateNormalFullCovariance"),
    ("multivariate", f"{_CONTRIB}.mvn_tril", "MultivariateNormalTriL"),
    ("relaxed", f"{_CONTRIB}.relaxed_bernoulli", "RelaxedBernoulli"),
    (
        "relaxed",
        f"{_CONTRIB}.relaxed_onehot_categorical",
        "ExpRelaxedOneHotCategorical RelaxedOneHotCategorical",
    ),
    ("softened", f"{_CONTRIB}.mvn_diag", "MultivariateNormalDiagWithSoftplusScale"),
    ("softened", f"{_CORE}.normal", "NormalWithSoftplusScale"),
    ("softened", f"{_CORE}.beta", "BetaWithSoftplusConcentration"),
    ("softened", f"{_CORE}.exponential", "ExponentialWithSoftplusRate"),
    ("softened", f"{_CORE}.gamma", "GammaWithSoftplusConcentrationRate"),
    ("softened", f"{_CORE}.laplace", "LaplaceWithSoftplusScale"),
    ("softened", f"{_CORE}.student_t", "StudentTWithAbsDfSoftplusScale"),
    ("further", f"{_CONTRIB}.binomial", "Binomial"),
    ("further", f"{_CONTRIB}.cauchy", "Cauchy"),
    ("further", f"{_CONTRIB}.chi2", "Chi2"),
    ("further", f"{_CONTRIB}.deterministic", "Deterministic"),
    ("further", f"{_CONTRIB}.geometric", "Geometric"),
    ("further", f"{_CONTRIB}.half_normal", "HalfNormal"),
    ("further", f"{_CONTRIB}.inverse_gamma", "InverseGamma"),
    ("further", f"{_CONTRIB}.negative_binomial", "NegativeBinomial"),
    ("transformed", f"{_CORE}.transformed_distribution", "TransformedDistribution"),
    ("tools", f"{_CONTRIB}.sample_stats", "percentile"),
    (
        "tools",
        f"{_CORE}.util",
        "fill_triangular fill_triangular_inverse matrix_diag_transform softplus_inverse",
    ),
]
for _ours, _home, _names in _IN_CORE:
    _paths = f"distributions contrib.distributions {_CORE}.distributions {_CORE}.{_home}"
    export(f"models.distributions.{_ours}", _names, to=_paths, api=1)
for _ours, _home, _names in _IN_CONTRIB:
    export(f"models.distributions.{_ours}", _names, to=f"contrib.distributions {_home}", api=1)

export("models.distributions.divergences", "cross_entropy", to=f"{_CORE}.kullback_leibler")
export(
    "models.distributions.special", "erfinv log_cdf_laplace log_ndtr ndtr ndtri", to=f"{_CORE}.special_math"
)
export("models.distributions.counts", "log_combinations", to=f"{_CORE}.util")
export(
    "models.distributions.parameters",
    "embed_check_nonnegative_integer_form=whole_counts gen_new_seed get_logits_and_probs",
    to=f"{_CORE}.util",
)

for _ours, _names in {
    "base": "Bijector Chain Inline Invert",
    "scalars": """AffineScalar Exp Gumbel Identity Kumaraswamy PowerTransform Sigmoid SinhArcsinh Softplus
        Softsign Square""",
    "vectors": """Affine AffineLinearOperator MaskedAutoregressiveFlow Permute RealNVP SoftmaxCentered
        masked_autoregressive_default_template masked_dense real_nvp_default_template""",
}.items():
    export(
        f"models.distributions.bijectors.{_ours}",
        _names,
        to=f"contrib.distributions.bijectors {_CONTRIB}.bijectors",
        api=1,
    )
export("models.distributions.bijectors.base", "Bijector", to=f"{_CORE}.bijector {_CORE}.bijector_impl")
export("models.distributions.bijectors.scalars", "Identity", to=f"{_CORE}.identity_bijector")
