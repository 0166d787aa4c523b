def get_assert(output, context):
    return len(output) <= context["config"]["most"]


def backwards(output, context):
    return output[::-1]
