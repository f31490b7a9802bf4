"""tf.distributions and tf.contrib.distributions."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"

D = tf.contrib.distributions
LOGITS = [[0.3, -1.0, 1.2], [2.0, 0.1, -0.4]]
LOWER = [[1.5, 9.0], [-0.4, 0.7]]
SIMPLEX = [0.2, 0.5, 0.3]
STATISTICS = "mean mode variance stddev covariance entropy".split()
FUNCTIONS = "log_prob prob cdf log_cdf survival_function log_survival_function quantile".split()


def mixture(p, **options):
    return D.Mixture(
        D.Categorical([[0.0, 0.5], [1.0, 0.0]]), [D.Normal(p, 1.0), D.Laplace([3.0, 4.0], 2.0)], **options
    )


# For each: a function of one parameter, that parameter, and a point. The first axis is fed as unknown.
CONTINUOUS = {
    "normal": (lambda p: D.Normal([[0.5], [-1.0]], p), [1.5, 0.4], 0.3),
    "laplace": (lambda p: D.Laplace(0.5, p), [1.5, 0.4], [0.3, 0.9]),
    "logistic": (lambda p: D.Logistic(0.5, p), [1.5, 0.4], [0.3, 0.9]),
    "student": (lambda p: D.StudentT(p, 0.5, 2.0), [0.7, 1.5, 4.0], [0.3, 0.9, -2.0]),
    "uniform": (lambda p: D.Uniform(0.25, p), [1.5, 0.4], [0.3, 0.35]),
    "gamma": (lambda p: D.Gamma([0.5, 3.0], p), [1.5, 0.4], 0.7),
    "exponential": (D.Exponential, [1.5, 0.4], 0.7),
    "beta": (lambda p: D.Beta(p, 2.0), [1.5, 0.4], [0.3, 0.6]),
    "dirichlet": (D.Dirichlet, [[1.5, 2.0, 4.0]], SIMPLEX),
}
DISCRETE = {
    "bernoulli": (D.Bernoulli, [0.5, -2.0], [[1], [0]]),
    "bernoulli_probs": (lambda p: D.Bernoulli(probs=p, dtype=tf.float32), [0.3, 0.8], 1.0),
    "categorical": (D.Categorical, LOGITS, [[2], [1], [0]]),
    "categorical_probs": (lambda p: D.Categorical(probs=p, dtype=tf.int64), [SIMPLEX], [2, 0]),
    "one_hot": (D.OneHotCategorical, LOGITS, [[0, 1, 0], [1, 0, 0]]),
    "multinomial": (lambda p: D.Multinomial([4.0], p), LOGITS[:1], [1.0, 0.0, 3.0]),
    "dirichlet_multinomial": (lambda p: D.DirichletMultinomial(4.0, p), [[1.5, 2.0, 4.0]], [1.0, 0.0, 3.0]),
    "poisson": (D.Poisson, [1.5, 20.0], [2.0, 17.0]),
}
COMPOSED = {
    "diagonal": (
        lambda p: D.MultivariateNormalDiag([1.0, -1.0], p, 0.25),
        [[1.5, 0.4], [1.0, 2.0]],
        [[0.3, 0.1]] * 2,
    ),
    "isotropic": (lambda p: D.MultivariateNormalDiag(p, None, 2.0), [[1.5, 0.4]], [[0.3, 0.1]]),
    "triangular": (lambda p: D.MultivariateNormalTriL(p, LOWER), [[1.5, 0.4], [1.0, 2.0]], [[0.3, 0.1]] * 2),
    "full": (
        lambda p: D.MultivariateNormalFullCovariance([1.0, 0.0], p),
        [[[2.0, 0.5], [0.5, 1.0]]],
        [[0.3, 0.1]] * 3,
    ),
    "relaxed_bernoulli": (lambda p: D.RelaxedBernoulli(0.5, p), [0.5, -2.0], [0.3, 0.6]),
    "relaxed_one_hot": (lambda p: D.RelaxedOneHotCategorical(0.5, p), LOGITS, [SIMPLEX] * 2),
    "independent": (lambda p: D.Independent(D.Normal(p, 2.0)), LOGITS, SIMPLEX),
    "mixture": (mixture, [0.5, -2.0], [0.3, 0.6]),
}
ALL = dict(CONTINUOUS, **dict(DISCRETE, **COMPOSED))


def run(fetches, feed=None):
    with tf.Session() as sess:
        return sess.run(fetches, feed)


def offered(function, *arguments):
    try:
        return function(*arguments)
    except NotImplementedError:
        return []


def described(make, value, point):
    with tf.Graph().as_default():
        p = tf.placeholder(tf.float32, (None,) + np.shape(value)[1:])
        d = make(p)
        results = {name: offered(getattr(d, name)) for name in STATISTICS}
        results.update({name: offered(getattr(d, name), point) for name in FUNCTIONS})
        results["gradient"] = tf.gradients(results["log_prob"], p)
        results["shapes"] = [d.batch_shape_tensor(), d.event_shape_tensor(), d.is_scalar_event()]
        results["divergence"] = offered(D.kl_divergence, d, make(tf.constant(value) * 0.5 + 0.1))
        return (
            run(results, {p: value}),
            d.dtype.name,
            d.batch_shape.ndims,
            d.reparameterization_type == D.FULLY_REPARAMETERIZED,
        )


def case_continuous():
    return {name: described(*row) for name, row in CONTINUOUS.items()}


def case_discrete():
    return {name: described(*row) for name, row in DISCRETE.items()}


def case_composed():
    return {name: described(*row) for name, row in COMPOSED.items()}


def case_seeded_samples():
    samples = {
        name: make(tf.constant(value)).sample([2, 2], seed=7) for name, (make, value, _) in ALL.items()
    }
    samples["static_mixture"] = mixture([0.5, -2.0], use_static_graph=True).sample(3, seed=7)
    with tf.Session() as sess:
        return sess.run(samples), sess.run(samples), {name: x.shape.as_list() for name, x in samples.items()}


def case_samples_from_the_graph_seed_alone():
    tf.set_random_seed(3)
    x = tf.placeholder(tf.float32, [None, 3])
    normal = D.Normal(x, 2.0)
    samples = [normal.sample()]
    normal.log_prob(x), normal.entropy()
    samples += [D.Categorical(x).sample(4), D.Categorical(probs=SIMPLEX).sample(4), D.Bernoulli(x).sample()]
    samples += [D.Bernoulli(probs=SIMPLEX).sample([2]), D.Uniform().sample(2), D.Normal(0.0, 1.0).sample(2)]
    return run(samples, {x: LOGITS})


def case_gradients_of_samples():
    rows = [ALL[name] for name in ("normal", "gamma", "beta", "triangular", "relaxed_one_hot")]
    values = [tf.constant(value) for _, value, _ in rows]
    return run([tf.gradients(row[0](p).sample(2, seed=1) ** 2, p) for row, p in zip(rows, values)])


def case_tails_and_edges():
    x = tf.constant([-30.0, -10.5, -3.0, 0.0, 6.0])
    normal, cold = D.Normal(0.0, 1.0), D.RelaxedOneHotCategorical(0.25, [5.0, -5.0])
    wide = D.Normal(np.float64(0), np.float64(1))
    uniform, outside = D.Uniform(0.0, 2.0), [-1.0, 0.0, 2.0, np.nan]
    return run(
        [
            [normal.log_cdf(x), tf.gradients(normal.log_cdf(x), x), normal.quantile([0.0, 1e-6, 0.9, 1.0])],
            [wide.log_cdf([-40.0, 9.0]), wide.quantile(0.01), uniform.prob(outside), uniform.cdf(outside)],
            [cold.log_prob(cold.sample(2, seed=1)), D.Categorical(SIMPLEX).log_prob([0.0, 2.0])],
        ]
    )


def case_mixture_of_one_family():
    parts = D.MultivariateNormalDiag([[0.0, 1.0], [3.0, -1.0]], [[1.0, 0.5], [2.0, 1.0]])
    d = D.MixtureSameFamily(D.Categorical(probs=[0.3, 0.7]), parts)
    certain = D.MixtureSameFamily(D.Categorical([-50.0, 50.0]), D.Normal([0.0, 9.0], 0.0))
    scalar = D.MixtureSameFamily(D.Categorical(LOGITS), D.Normal(LOGITS, 2.0))
    values = [d.log_prob([[0.5, 0.5]]), d.mean(), d.variance(), d.covariance(), certain.sample(2)]
    values += [scalar.log_cdf(0.5), scalar.stddev(), mixture([0.5, -2.0]).entropy_lower_bound()]
    return run(values), scalar.sample(5).shape.as_list()


def case_subclass_and_registered_divergence():
    class Ramp(tf.distributions.Distribution):
        def __init__(self, top):
            self.top = tf.constant(top)
            super().__init__(tf.float32, D.NOT_REPARAMETERIZED, False, True, {"top": top}, [self.top])

        def _prob(self, x):
            return 2 * x / self.top**2

        def _log_cdf(self, x):
            return 2 * tf.log(x / self.top)

        def _variance(self):
            return self.top**2 / 18

        def _sample_n(self, n, seed=None):
            return tf.fill([n], self.top)

    class Wide(D.Normal):
        pass

    D.RegisterKL(Ramp, D.Normal)(lambda a, b, name=None: a.top + b.scale)
    ramp, wide = Ramp(2.0), Wide(0.0, 3.0)
    values = [
        ramp.log_prob(1.0),
        ramp.cdf(1.0),
        ramp.survival_function(1.0),
        ramp.stddev(),
        ramp.sample([2, 1]),
    ]
    values += [ramp.kl_divergence(wide), wide.cross_entropy(wide.copy(loc=1.0)), ramp.copy(top=3.0).top]
    errors = [raises(ramp.mean), raises(wide.kl_divergence, ramp), raises(D.RegisterKL(Ramp, D.Normal), len)]
    shapes = {key: shape.as_list() for key, shape in D.Normal.param_static_shapes([2, 3]).items()}
    return run(values), errors, ramp.name, str(wide), repr(wide), sorted(wide.parameters), shapes


def case_bad_parameters_and_points():
    def fed(make, value):
        p = tf.placeholder(tf.float32, np.shape(value))
        return raises(run, make(p), {p: value})

    checked = {"validate_args": True}
    return [
        fed(lambda p: D.Normal(0.0, p, **checked).mean(), -1.0),
        fed(lambda p: D.Uniform(p, 1.0, **checked).mean(), 2.0),
        fed(lambda p: D.Bernoulli(probs=p, **checked).mean(), 1.5),
        fed(lambda p: D.Categorical(probs=p, **checked).entropy(), [0.5, 0.6]),
        fed(lambda p: D.Beta(1.0, 1.0, **checked).prob(p), 1.5),
        fed(lambda p: D.Multinomial(3.0, SIMPLEX, **checked).prob(p), [1.0, 0.0, 1.0]),
        fed(lambda p: D.Poisson(3.0, **checked).prob(p), 0.5),
        fed(lambda p: D.Gamma(p, 1.0, allow_nan_stats=False).mode(), 0.5),
        fed(lambda p: D.Normal(p, 0.0, allow_nan_stats=False).kl_divergence(D.Normal(p, 0.0)), 0.5),
        raises(D.Bernoulli),
        raises(D.Categorical, [1.0], [1.0]),
        raises(D.Categorical, [1, 2]),
        raises(D.Normal, 0, 1),
        raises(D.Normal, np.float64(0), 1.0),
        raises(D.MultivariateNormalDiag),
        raises(D.Independent, D.Normal(0.0, 1.0), 1),
        raises(D.Mixture, D.Categorical(SIMPLEX), [D.Normal(0.0, 1.0)]),
        raises(D.fill_triangular, [1.0, 2.0]),
        raises(D.percentile, [1.0], 50, interpolation="linear"),
    ]


def case_tensor_functions():
    x = np.arange(1, 21, dtype=np.float32).reshape(2, 10)
    unknown = tf.placeholder_with_default(x, [None, None])
    cube = np.random.RandomState(0).permutation(24).reshape(2, 3, 4).astype(np.float32)
    triangles = [D.fill_triangular(source, upper) for source in (x, unknown) for upper in (False, True)]
    small = tf.constant([1e-20, 1e-3, 1.0, 200.0])
    values = [
        triangles,
        [D.fill_triangular_inverse(triangles[0]), D.fill_triangular_inverse(triangles[1], True)],
        [D.softplus_inverse(small), tf.gradients(D.softplus_inverse(small), small)],
        D.matrix_diag_transform(LOWER, tf.exp),
        [D.percentile(cube, 30, interpolation=kind) for kind in (None, "lower", "higher")],
        [
            D.percentile(cube, 50, [0, -1], keep_dims=True),
            D.percentile(cube, 50.0, 1),
            D.percentile(x, 0, keep_dims=True),
        ],
    ]
    return run(values), triangles[0].shape.as_list()
