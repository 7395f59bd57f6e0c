"""Django migrates its built-in apps, forwards and back, and keeps users."""

import os

import django
from django.apps import apps
from django.conf import settings
from django.contrib import auth
from django.core.management import call_command
from django.db import IntegrityError, transaction
from django.db.models import Count

APPS = ("contenttypes", "auth", "admin", "sessions", "sites", "flatpages", "redirects")
DATABASE = {"ENGINE": "django.db.backends.postgresql", "NAME": os.environ["PGDATABASE"]}

settings.configure(
    DATABASES={"default": DATABASE},
    INSTALLED_APPS=[f"django.contrib.{app}" for app in APPS],
    PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],
)
django.setup()
call_command("migrate", verbosity=0)

users = apps.get_model("auth", "User").objects
groups = apps.get_model("auth", "Group").objects
permissions = apps.get_model("auth", "Permission").objects

ann = users.create_user("ann", "Ann@Example.com", "secret")
users.bulk_create(users.model(username=f"user{number}") for number in range(50))
staff = groups.create(name="staff")
staff.permissions.add(permissions.get(codename="add_user"))
ann.groups.add(staff)

assert auth.authenticate(username="ann", password="secret") == ann
assert users.get(email__iexact="ann@example.COM").has_perm("auth.add_user")
assert users.filter(username__startswith="user1").count() == 11
assert groups.annotate(size=Count("user")).get().size == 1
try:
    with transaction.atomic():
        ann.groups.add(999)
    raise AssertionError("the deferred foreign key was not checked")
except IntegrityError:
    ann.delete()
assert not staff.user_set.exists()

call_command("migrate", "contenttypes", "zero", verbosity=0)
