from django.urls import path

from planner.editors.tables import bulk, views

urlpatterns = [
    path("", views.inventory, name="inventory"),
    path("settings/", views.site_settings, name="site-settings"),
    path("<slug:name>/", views.record_list, name="records"),
    path("<slug:name>/names/", views.record_names, name="record-names"),
    path("<slug:name>/find/", views.find_record, name="find-record"),
    path("<slug:name>/add/", views.add_record, name="add-record"),
    path("<slug:name>/edit/", bulk.edit_many, name="edit-records"),
    path("<slug:name>/confirm/", bulk.confirm_many, name="confirm-records"),
    path("<slug:name>/delete/", bulk.delete_many, name="delete-records"),
    path("<slug:name>/<int:record_id>/", views.edit_record, name="edit-record"),
]
