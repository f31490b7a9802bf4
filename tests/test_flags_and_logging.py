"""tf.flags, tf.app and tf.logging hold process-wide state, so each program has its own process."""

from programs import output, run, write

PROGRAM = """
    import tensorflow as tf

    flags = tf.app.flags
    flags.DEFINE_integer(flag_name="steps", default_value=1, docstring="How long to train.")
    flags.DEFINE_string("log_dir", "logs", "A name that absl uses too.")
    flags.DEFINE_boolean("train", True, "")

    def main(argv):
        print(argv, flags.FLAGS.steps, flags.FLAGS.log_dir, flags.FLAGS.train)
        return flags.FLAGS.steps

    tf.app.run()
"""


def test_app_run(tmp_path):
    write(tmp_path, {"main.py": PROGRAM})
    ended = run("main.py", "--steps=3", "--notrain", "--other", "file", cwd=tmp_path)
    assert (ended.returncode, ended.stdout) == (3, "['main.py', '--other', 'file'] 3 logs False\n")
    assert "--steps: How long to train." in run("main.py", "--help", cwd=tmp_path).stdout
    ended = run("main.py", "--steps=many", cwd=tmp_path)
    assert (ended.returncode, ended.stdout) == (1, "") and "--steps=many" in ended.stderr


def test_flags_are_parsed_on_first_use():
    code = """
        import absl.flags, tensorflow as tf
        FLAGS = tf.flags.FLAGS
        tf.flags.DEFINE_float("rate", 0.1, "")
        print("rate" in FLAGS, FLAGS.is_parsed(), FLAGS.rate, FLAGS.flag_values_dict()["rate"])
        FLAGS.rate = 4.0
        print(absl.flags.FLAGS.rate, FLAGS["rate"].default, isinstance(FLAGS, tf.flags.FlagValues))
    """
    assert output(run("-c", code, "--rate", "2", "--other")) == "True False 2.0 2.0\n4.0 0.1 True"


def test_logging():
    code = """
        import tensorflow as tf
        tf.logging.info("hidden")
        tf.logging.set_verbosity(tf.logging.INFO)
        for i in range(4):
            tf.logging.log_every_n(tf.logging.INFO, "every %d", 3, i)
            tf.logging.log_first_n(tf.logging.WARN, "first %d", 1, i)
        tf.get_logger().addFilter(lambda record: print(record.filename, record.lineno) or True)
        tf.logging.fatal("100%")
    """
    ended = run("-c", code)
    assert output(ended) == "<string> 9"
    assert ended.stderr.splitlines() == [
        "INFO:tensorflow:every 0",
        "WARNING:tensorflow:first 0",
        "INFO:tensorflow:every 3",
        "CRITICAL:tensorflow:100%",
    ]
