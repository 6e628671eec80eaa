# SPDX-License-Identifier: MIT
"""A Django site that queries SQLite and renders a template. After each round it prints the monotonic clock."""
import time

import django
from django.conf import settings
from django.db import connection, models
from django.http import HttpResponse
from django.template import Context, Template
from django.test import Client
from django.urls import path

settings.configure(
    ROOT_URLCONF=__name__, SECRET_KEY="none", ALLOWED_HOSTS=["testserver"],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    MIDDLEWARE=["django.middleware.common.CommonMiddleware", "django.middleware.csrf.CsrfViewMiddleware"],
    TEMPLATES=[{"BACKEND": "django.template.backends.django.DjangoTemplates"}])
django.setup()
PAGE = Template("{% for book in books %}<li>{{ book.title|title }} {{ book.price|floatformat:2 }}{% endfor %}")


class Book(models.Model):
    title = models.CharField(max_length=80)
    price = models.FloatField()

    class Meta:
        app_label = "shop"


def shelf(_, least):
    books = Book.objects.filter(price__gte=least).order_by("title")[:20]
    return HttpResponse(PAGE.render(Context({"books": books})))


urlpatterns = [path("shelf/<int:least>", shelf)]
with connection.schema_editor() as editor:
    editor.create_model(Book)
Book.objects.bulk_create(Book(title=f"volume {i}", price=i / 3) for i in range(500))
client = Client()
while True:
    for least in range(5):
        assert client.get(f"/shelf/{least}").status_code == 200
    print(time.monotonic_ns(), flush=True)
