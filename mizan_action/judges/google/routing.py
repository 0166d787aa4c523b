"""Which project, location and host a Vertex AI request goes to."""

import re

from mizan_action.judges.protocol import Chat, Destination, Evaluation, Request
from mizan_action.manifests.model_names import bare_model
from mizan_action.support.errors import UsageError
from mizan_action.support.settings import Settings

GLOBAL = "global"
_GLOBAL_ONLY = ("gemini-3.5", "gemini-3.7", "gemini-3.8", "gemini-4-")
_MULTI_REGIONS = ("us", "eu")
_RESOURCE = re.compile(r"projects/(?P<project>[^/]+)/locations/(?P<location>[^/]+)/")
_PUBLISHER = re.compile(r"publishers/([^/]+)/")
_REGIONAL_HOST = re.compile(r"[a-z0-9-]+-aiplatform\.googleapis\.com(:443)?")


def model_path(model: str) -> str:
    """A model's name within a location. A full resource name stays as it is."""
    if resource := _RESOURCE.match(model):
        # A manifest may name the model, and its location becomes part of a host name.
        if not re.fullmatch(r"[a-z][a-z0-9-]*", resource["location"]):
            raise UsageError(f"'{model}' names no valid location. Use one such as us-central1 or global.")
        return model
    publisher = _PUBLISHER.match(model)
    return f"publishers/{publisher[1] if publisher else 'google'}/models/{bare_model(model)}"


def parent_of(route: Destination) -> str:
    return f"projects/{route.project}/locations/{route.location}"


def resource_name(model: str, route: Destination) -> str:
    return model if _RESOURCE.match(model) else f"{parent_of(route)}/{model_path(model)}"


def names_model(request: Request) -> bool:
    """Whether the request says which model answers it. For prebuilt metrics and rubrics the service chooses."""
    return isinstance(request, Chat) or (isinstance(request, Evaluation) and request.autorater is not None)


def route_of(model: str, request: Request, settings: Settings) -> Destination:
    project, location = settings.values["project-id"], settings.values["location"]
    route = Destination(model, "native", "regional", *project, *location)
    resource = _RESOURCE.match(model) if names_model(request) else None
    if resource:
        route = Destination(model, "native", "regional", resource["project"], "model", resource["location"], "model")
    # A multi-region is chosen for residency, and serves the newer models too.
    may_move = route.location not in _MULTI_REGIONS
    if isinstance(request, Chat):
        route = route._replace(path="genai", host="genai")
        return route._replace(location=GLOBAL, location_source="global-path") if may_move and not resource else route
    if route.location == GLOBAL:
        return route._replace(host=GLOBAL)
    return (
        rerouted(route) if may_move and names_model(request) and bare_model(model).startswith(_GLOBAL_ONLY) else route
    )


def rerouted(route: Destination) -> Destination:
    return route._replace(host=GLOBAL, location=GLOBAL, location_source="global-route")


def base_url(route: Destination, settings: Settings) -> str:
    """The host to call. A custom endpoint has already been checked, when the settings were loaded."""
    custom = settings["api-endpoint"]
    if "://" in custom:
        return custom.rstrip("/")
    if route.path == "genai":
        return settings.variable("GOOGLE_VERTEX_BASE_URL").rstrip("/") or _google_url(route.location)
    # The host decides what is served, so a region's own host cannot take a global request.
    if custom and not (route.location == GLOBAL and _REGIONAL_HOST.fullmatch(custom)):
        return f"https://{custom}"
    return _google_url(route.location)


def _google_url(location: str) -> str:
    if location in _MULTI_REGIONS:
        return f"https://aiplatform.{location}.rep.googleapis.com"
    return f"https://{'' if location == GLOBAL else location + '-'}aiplatform.googleapis.com"
