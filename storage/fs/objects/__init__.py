"""The filesystem of object stores: S3, Google Cloud Storage and Azure."""
