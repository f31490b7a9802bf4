"""Bijectors, TransformedDistribution and contrib's rarer distributions."""

import numpy as np
import tensorflow as tf
from casekit import raises

REFERENCE = "tf1"
D = tf.contrib.distributions
B = D.bijectors
X = np.float32([[0.2, 0.7, 0.4]])


def case_bijectors():
    rows = [
        B.Chain([B.Exp(), B.AffineScalar(1.0, -2.0), B.Softplus(2.0), B.Invert(B.Sigmoid())]),
        B.Chain(
            [
                B.PowerTransform(0.5),
                B.Softsign(),
                B.Square(),
                B.Gumbel(0.1, 2.0),
                B.SinhArcsinh(0.3, 2.0),
                B.Kumaraswamy(2.0, 3.0),
            ]
        ),
        B.Chain([B.SoftmaxCentered(), B.Permute([2, 0, 1]), B.Affine([1.0, 0, 0], 0.5)]),
        B.Affine(None, 1.0, [1.0, 2, 3], np.ones((3, 3), "f"), np.ones((3, 1), "f"), [0.5]),
        B.Inline(tf.exp, tf.log, lambda y: -tf.log(y), forward_min_event_ndims=0),
    ]
    found = []
    for row in rows:
        y = tf.identity(row.forward(X))
        found.append([y, row.inverse(y), row.inverse_log_det_jacobian(y, 1)])
    shapes = [[row.name, row.forward_min_event_ndims, row.forward_event_shape([3]).as_list()] for row in rows]
    return shapes, tf.Session().run(found), raises(rows[2].inverse_log_det_jacobian, X, 0)


def case_flows():
    flow = B.Chain(
        [
            B.MaskedAutoregressiveFlow(B.masked_autoregressive_default_template([6])),
            B.RealNVP(1, B.real_nvp_default_template([2])),
        ]
    )
    model = D.TransformedDistribution(D.Normal(0.0, 1.0), flow, event_shape=[3])
    density, sample, sess = model.log_prob(X), model.sample(2, seed=1), tf.Session()
    sess.run(tf.global_variables_initializer())
    for variable in tf.global_variables():
        values = np.cos(np.arange(variable.shape.num_elements())).reshape(variable.shape) / 3
        variable.load(values * (sess.run(variable) != 0) if "kernel" in variable.name else values, sess)
    return [v.name for v in tf.global_variables()], sample.shape.as_list(), sess.run([density, sample])


def case_transformed():
    lognormal = D.TransformedDistribution(D.Normal(0.5, 2.0), B.Exp(), batch_shape=[3])
    filled = D.TransformedDistribution(D.Normal([0.0, 1.0], 2.0), B.AffineScalar(1.0, 3.0), event_shape=[3])
    found = [
        lognormal.sample(seed=1),
        lognormal.prob(X),
        lognormal.cdf(X),
        filled.sample([1], seed=2),
        filled.log_prob(X),
        filled.entropy(),
    ]
    return [x.shape.as_list() for x in found], tf.Session().run(found), raises(filled.cdf, X)


def case_scalar_distributions():
    rows = [
        (D.Cauchy(1.0, 2.0), "sample entropy mode mean"),
        (D.HalfNormal(2.0), "sample entropy mean variance"),
        (D.Chi2(3.0), "mean"),
        (D.InverseGamma(3.0, 2.0), "entropy mean variance mode"),
        (D.Binomial(4.0, probs=0.3), "mean variance mode"),
        (D.NegativeBinomial(4.0, 0.3), "sample mean variance mode"),
        (D.Geometric(probs=0.3), "sample entropy mean variance"),
        (D.Deterministic(1.0, 0.5), "sample entropy"),
    ]
    x = np.float32([1, 4])
    found = [
        [row.prob(x), row.cdf(x)]
        + [row.sample(2, seed=3) if m == "sample" else getattr(row, m)() for m in methods.split()]
        for row, methods in rows
    ]
    softened = [
        D.LaplaceWithSoftplusScale(0.0, -1.0).scale,
        D.StudentTWithAbsDfSoftplusScale(-2.5, 0.0, 1.0).df,
        D.BetaWithSoftplusConcentration(0.0, 1.0).mean(),
        D.ExponentialWithSoftplusRate(0.0).rate,
        D.GammaWithSoftplusConcentrationRate(0.0, 1.0).mean(),
    ]
    return tf.Session().run([found, softened])
